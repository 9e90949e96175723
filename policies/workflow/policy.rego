package workflow

import data.lib.litmus
import data.lib.workflow_argo

violation contains problem if some problem in workflow_argo.problems

violation contains problem if some problem in litmus.problems
