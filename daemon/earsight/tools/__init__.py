"""The tool runner, and the tools that come with it."""

from earsight.tools.skills.survey import SkillReport, survey_skills
from earsight.tools.toolbox import Toolbox

__all__ = ["SkillReport", "Toolbox", "survey_skills"]
