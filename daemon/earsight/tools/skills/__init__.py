"""`SKILL.md` folders, as OpenClaw and agentskills.io write them."""
