package workflow

import data.lib.workflow_argo
import data.lib.litmus

violation contains problem if some problem in workflow_argo.problems

violation contains problem if some problem in litmus.problems
