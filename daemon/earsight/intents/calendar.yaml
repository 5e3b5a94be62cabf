# The questions about the calendar, in the syntax of en.yaml. They are tried before its own.

rules:
  my_calendar: "(on | in) (my | the | our) (calendar | agenda)"
  agenda_day: "[for] (today | {tomorrow})"
  appointment: "appointment | meeting | event"

commands:
  next_event:
    - "<what_is> next (today | <my_calendar> [[for] today])"
    - "(<what_is> | when's | when is) (my | the | our) next <appointment> [today]"
  read_calendar:
    - "(<what_is> | what <have>) <my_calendar> [<agenda_day>]"
    - "what <have> on <agenda_day>"
    - "(read [me] | check) (my | the | our) (calendar | agenda) [<agenda_day>]"
