package envconflicts

import data.lib.env_sources
import data.lib.env_variables
import data.lib.presets

violation contains problem if some problem in env_variables.problems

violation contains problem if some problem in env_sources.problems

violation contains problem if some problem in presets.problems
