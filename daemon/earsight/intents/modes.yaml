# The sentences that start and stop modes, in the syntax of en.yaml. They are tried before its own.
# What a guide understands with no wake word is in modes/guide.py.

rules:
  gathering: "meeting | lecture | talk | call | conversation | class | interview | lesson"
  tongue: >-
    english | spanish | french | german | italian | portuguese | dutch | polish | russian
    | ukrainian | turkish | greek | arabic | hebrew | hindi | chinese | mandarin | cantonese
    | japanese | korean | vietnamese | thai | indonesian | swedish
  two_tongues: "<tongue> and <tongue>"
  describing: "keep (describing | telling me) what (i | you) see"
  pot: "the (water | kettle | pot | pan | milk | soup | pasta | rice | potatoes)"
  when_it_boils: >-
    when ((it | this | <pot>) (boils | boil | is boiling | starts (to boil | boiling)
    | comes to (a | the) boil) | it's boiling)
  watching_a_thing: "watch <the> <few> and tell me <phrase>"  # whole, or "it" would mean nothing
  cease: "stop | end | finish | quit"

commands:
  start_notes:
    - >-
      (take | start taking | begin taking) (notes | minutes)
      [(of | on | for | during) (this | the | my | our) {about_mode:gathering}] [for {duration}]
    - "transcribe (this | the | my | our) {about_mode:gathering}"
  stop_notes:
    - "<cease> (taking (notes | minutes) | transcribing | [the] notes)"
  just_said:
    - "what did (she | he | they | that person) [just] say"
    - "what (was just said | was that last (bit | part | thing) (she | he | they) said)"
  take_photo:
    - >-
      (take | snap | shoot) (a | another) [quick] (photo | photograph | picture | snapshot)
      [of (this | that | it | what i see | what i'm looking at)]
  start_interpret:
    - >-
      (interpret | start (interpreting | translating) | translate | be (my | our) interpreter)
      [for (me | us)] between {about_mode:two_tongues} [for {duration}]
  stop_interpret:
    - "<cease> (interpreting | translating)"
  start_guide:
    - "(guide | walk | talk) me through [the | my] {about_mode:few} [recipe]"
  stop_guide:
    - "<cease> (guiding [me] | [the | this] (guide | recipe))"
  start_watch:
    - "{about_mode:describing}"
    - "(tell me | let me know) {about_mode:when_it_boils}"
    - "(watch for | keep an eye out for) {about_mode:phrase}"
    - "{about_mode:watching_a_thing}"
  stop_watch:
    - "<cease> (watching | describing) [it | that | what i see]"
  stop_mode:
    - "<cease> (the | this) mode"
