"""The tool runner, and the tools that come with it."""

from earsight.tools.skills.survey import SkillReport, survey_skills
from earsight.tools.tool import Effect, Plan, Tool, planner, tool
from earsight.tools.toolbox import Toolbox

__all__ = ["Effect", "Plan", "SkillReport", "Tool", "Toolbox", "planner", "survey_skills", "tool"]
