"""Typed sentences of a public set whose misses the grammar is not tuned on. Keep it so.

    git clone https://github.com/xliuhw/NLU-Evaluation-Data ../shared/NLU-Evaluation-Data

Or name the clone in NLU_EVALUATION_DATA. It is HWU64 (Liu and others, 2019; CC BY 4.0), written by
crowd workers. Only the choice of command is scored, since the set does not give times as values.
"""

import csv
from collections import Counter

from benchmarks.rig import Figure, public_set
from earsight.intents.language import Language

SETTING = {"set_reminder", "set_timer", "timer_without_a_time"}
OURS = {
    "alarm_set": SETTING,
    "alarm_query": {"timers", "missed_timers"},
    "alarm_remove": {"cancel_timer", "cancel_timers"},
    "lists_createoradd": {"add_to_list"},
    "lists_query": {"read_list", "read_done", "lists"},
    "lists_remove": {"remove_from_list", "tick_item", "clear_list", "clear_done"},
    "audio_volume_up": {"louder", "set_volume", "full_volume"},
    "audio_volume_down": {"quieter", "set_volume"},
    "datetime_query": {"time", "date"},
    "general_repeat": {"repeat"},
    "general_commandstop": {"stop"},
}
ALSO_RIGHT = {
    "calendar_set": SETTING,
    "calendar_query": OURS["alarm_query"],
    "calendar_remove": OURS["alarm_remove"],
    "audio_volume_mute": {"stop"},
}
"""Mostly what earsight cannot do, but the set files reminders under the calendar."""


async def run():
    folder = public_set("NLU_EVALUATION_DATA", "xliuhw/NLU-Evaluation-Data")
    english, tally = Language(), Counter()
    for path in folder.glob("CrossValidation/autoGeneFromRealAnno/*/*/KFold_1/testset/csv/*.csv"):
        right = (OURS | ALSO_RIGHT).get(path.stem, ())
        with path.open(newline="") as file:
            for row in csv.DictReader(file, delimiter=";"):
                command = english.command_in(row["answer_from_anno"])
                is_taken = command and command.name != "recall_if_known"
                result = "left" if not is_taken else "right" if command.name in right else "other"
                tally.update([path.stem in OURS, (path.stem in OURS, result)])
    ours, others = f"of {tally[True]}", f"of {tally[False]}"
    return [
        Figure("On earsight's subjects, the right command", tally[True, "right"], ours),
        Figure("On earsight's subjects, another command", tally[True, "other"], ours),
        Figure("On other subjects, a command that does not fit", tally[False, "other"], others),
    ]
