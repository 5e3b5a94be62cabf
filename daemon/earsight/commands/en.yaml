# What the device understands by itself. docs/offline.md explains how to add to this.
#
#   (a | b) either   [a] optional   <rule> a rule   {slot} a rule, or else any words, handed on
#
# Case and punctuation do not count. The first command that fits the whole sentence wins.

rules:
  # Around every command. A turn may begin with the end of the wake word.
  before: "[<called>] [<filler>] [please] [<asking>] [please | just]"
  after: "[for me] [now | right now] [thanks | thank you]"  # a closing {text} or {label} keeps these
  last: "[please]"
  called: "[okay | ok | hey | hi] (nabu | naboo | jarvis | earsight) | boo | bu"
  filler: "okay | ok | hey | oh | um | uh | so | and | now | right | alright | actually | sorry"
  asking: >-
    (can | could | would | will) you | i (want | need) you to | (i'd | i would) like you to
    | go ahead and | let's
  i_want: "i (need | want) | (i'd | i would) like | (can | could) i (have | get) | give me"
  tell: "tell me | let me know | do you know | (can | could) i (have | get) | give me | check"
  what_is: "what's | what is | what are"
  the: "the | my | our | a | an | that | this"

  ones: "one | two | three | four | five | six | seven | eight | nine"
  teens: >-
    ten | eleven | twelve | thirteen | fourteen | fifteen | sixteen | seventeen | eighteen
    | nineteen
  tens: "twenty | thirty | forty | fifty | sixty | seventy | eighty | ninety"
  small: "<ones> | <teens> | <tens> [<ones>]"
  number: "<digits> | <small> | [a | one | two] hundred [[and] <small>]"
  unit: "second | seconds | sec | secs | minute | minutes | min | mins | hour | hours | day | days"
  span: >-
    (<number> [and a half] | a | an | [a] half [a | an] | ([a] quarter | three quarters) [of an]
    | a couple [of]) <unit> [and a half]
  duration: "<span> [[and] <span>]"

  hour: "<digits> | <ones> | <teens>"
  minute: "<digits> | (oh | o) <ones> | <teens> | <tens> [<ones>] | five | half | [a] quarter"
  to_the_hour: "to"
  am: "am | a m | in the morning | morning"
  pm: "pm | p m | in the (afternoon | evening) | [this] (afternoon | evening) | {night}"
  night: "tonight | at night"
  noon: "noon | midday"
  tomorrow: "tomorrow"
  day: "today | {tomorrow} [{am} | {pm}] | {pm}"
  clock: >-
    ({hour} [o'clock | {minute}] | {minute} (past | {to_the_hour}) {hour}) [{am} | {pm}] | {noon}
  moment: "[<day>] (at | for) <clock> [<day>]"
  waking: "wake me [up] | [set | sent | create | make] [me] [an | the | my] alarm"

  timer: "timer | countdown | count down | alarm | reminder"
  timers: "timers | alarms | reminders"
  name: "<word> [<word>]"
  start: "set [up] | sent | start | create | make | put [on] | begin | run | add | <i_want>"
  remind: "remind me | tell me | (set | create | add | make) [me] a reminder"
  cancel: "cancel | cancelled | stop | delete | remove | clear | kill | end | turn off | get rid of | scrap"

  list: "<word> [<word>]"
  the_list: "[<the>] [{list}] list | [the | my] {notes} | [the | my] {groceries}"
  notes: "notes"
  groceries: "groceries | shopping"
  ware: >-
    milk | bread | eggs | butter | cheese | yogurt | cream | ice cream | coffee | tea | sugar
    | flour | salt | pepper | rice | pasta | noodles | cereal | oats | jam | honey | peanut butter
    | [olive] oil | vinegar | ketchup | mustard | soup | beans | peas | corn | nuts | chips
    | biscuits | cookies | chocolate | cake | pizza | apples | pears | bananas | oranges | lemons
    | limes | grapes | strawberries | blueberries | peaches | avocados | fruit | tomatoes
    | potatoes | onions | garlic | ginger | carrots | peppers | cucumber | lettuce | spinach
    | broccoli | mushrooms | salad | chicken | beef | pork | ham | bacon | sausages | fish | salmon
    | tuna | tofu | water | [orange | apple] juice | beer | wine | soap | shampoo | toothpaste
    | toilet paper | paper towels | tissues | detergent | batteries | light bulbs | stamps
    | (cat | dog) food | diapers | sunscreen
  it: "it | this | that | these"
  print: >-
    text | label | sign | page | letter | menu | note | package | packet | box | bottle | document
    | writing | screen | receipt | paper | card
  code: "[q r | qr | bar] code | barcode | q r | qr"
  volume: "[the | your] (volume | sound | voice)"
  percent: "percent | per cent | %"
  a_bit: "a (bit | little [bit] | touch | notch)"
  battery: "battery | charge | power"
  weekday: >-
    monday | tuesday | wednesday | thursday | friday | saturday | sunday | weekend | week | month
    | every | daily | after tomorrow | january | february | march | april | june | july | august
    | september | october | november | december | th | st | nd | rd

commands:
  # These look like a command below, but doing that one would be wrong.
  not_a_command:
    - "remind me [{text}] <weekday> [{text}] at <word> [{text}]"
    - "remind me at {text} <weekday> [{text}]"
    - "remember (when | how | if | the time) {text}"
    - "(remember | note) (<it> | me) [<print> | place | one | for later]"
    - "(add | put | take | remove) <it> (to | on | off | from) <the_list>"

  stop:
    - "stop [it | that | talking | speaking | reading | stop] | cancel | enough | that's enough"
    - "(stop | silence) [the | that] (alarm | ringing | beeping)"
    - "[be] quiet | shut up | silence | hush | never mind | nevermind | forget it"
    - "go [back] to sleep | goodbye | good bye | bye [bye] | that's (all | it) | that will be all"
    - "(we're | we are | i'm | i am) done | no (thanks | thank you) | nothing [else]"
  private:
    - "[go | be | stay] private [for {duration}] | stop (listening | watching | recording) [to me] [for {duration}]"
    - "[turn on | switch on | switch to | go [in] to | go into | enter | enable | start | activate] (private | privacy) [mode] [on] [for {duration}]"
    - "(<i_want>) [some] privacy [for {duration}] | (don't | do not) listen [for {duration}]"
    - "(mute | turn off) (the | your) (mic | microphone) [for {duration}] | give me {duration} of privacy"
  repeat:
    - "repeat [that | it | yourself | (the | your) last (answer | thing) | what you [just] said] [again]"
    - "say (that | it) (again | once more | one more time) | say again | come again | pardon [me]"
    - "what did you [just] say | again | one more time | once more | i didn't (catch | hear | get) (that | you)"
  undo:
    - "(undo | revert | reverse) [that | it | this | (the | my | that) last (one | thing | change | action | command) | what (you | i) just did]"
    - "take (that | it) back | (scratch | strike) that"

  cancel_timers:
    - "<cancel> (all [of] [the | my] | [the | my]) <timers> | <cancel> every <timer>"
  cancel_timer:
    - "<cancel> [<the>] [{duration} | {name}] <timer> | turn <the> [{name}] <timer> off"
    - "<cancel> [<the>] <timer> (for [the] | called | named) ({duration} | {name})"
  timers:
    - "[<tell>] how (much [more] time | much longer | long | many minutes) [is | is there | do i have | have i got] (left | remaining | remains | to go) [(on | for) <the> [<name>] (<timer> | <timers>)]"
    - "how much longer [(on | for) <the> [<name>] <timer>] | how long (on | until) <the> [<name>] <timer> [goes off | rings | ends | is (done | up)]"
    - "[<what_is> | <tell>] [the] (time (left | remaining) | remaining time | left) [on <the> [<name>] <timer>]"
    - "(<tell> [on] | list | show [me] | read | <what_is> | how's | how is) [all] <the> (<timer> | <timers>) [doing | at] | list <timers>"
    - "(what | which | how many) <timers> (are [there] | do i have | have i [got]) [set | running | on | going]"
    - "(do i have | are there | is there | is) (any | <the>) (<timer> | <timers>) [still] [set | running | on | going] | (<timer> | <timers>) status"
    - "when (does | will | is) <the> [<name>] <timer> (go off | ring | end | finish | [be] (done | up))"
  set_timer:
    - "[<start>] [me] [<the> | another] [new] <timer> [on] [for | of | to | in] {duration} [from now] [(for [the | my] | called | named | to) {label}]"
    - "[<start>] [me] [<the> | another] {duration} [{name}] <timer> [on] [(for [the | my] | called | named) {label}]"
    - "<start> [me] (<the> | another) ({name} <timer> | <timer> (for [the | my] | called | named) {name}) (for | of) {duration}"
    - "(time | count down [from | for] | countdown) {duration} | put {duration} on the (timer | clock)"
    - "(<remind> | wake me [up] | alert me | ping me | buzz me | let me know) (in | after | for) {duration} [(to | about | that) {label}]"
    - "<remind> (to | about | that) {label} in {duration} | in {duration} remind me (to | about | that) {label}"
    - "(tell me | let me know) when {duration} (is | are | has | have) (up | passed | over)"
  set_reminder:
    - "{waking} <moment> | <remind> <moment> [(to | about | that) {label}]"
    - "<remind> (to | about | that) {label} <moment> | <moment> remind me (to | about | that) {label}"

  time:
    - "[<tell>] (what time is it | what time it is | [<what_is>] [the] [current] time [is it] | what the time is)"
    - "(do you have | have you got | got) the time | how late is it | time check"
  date:
    - "[<tell>] (what (day | date) [of the (week | month)] (is it | it is | is) | [<what_is>] [the | today's] [current] date | <what_is> the day) [today]"
    - "<what_is> today"
  battery:
    - "[<tell> | <what_is> | how's | how is] [the | my | your] battery [level | status | life | percentage | charge] [at | doing | like | looking]"
    - "[<tell>] how much <battery> [life] [is | is there | do (i | you | we | the glasses | my glasses) have | have (i | you | we) got] [left | remaining]"
    - "is (the | my | your) battery (low | okay | ok | full | charged) | do (i | you) need (charging | to charge)"
  status:
    - "[<tell> | <what_is>] [the | your | a] [system | device | current] status [report | check | update]"
    - "is (everything | it all) (okay | ok | working | alright | all right | fine) | is (anything | something) wrong | what's wrong"
    - "[are there | do you have] any (problems | issues | errors) | (are (you | we) | am i) (online | offline | connected | working | okay | ok)"
  help:
    - "help | what can (you do | i say | i ask [you]) [offline] | what commands (are there | do you know)"

  louder:
    - "[speak | talk | be | make it | go] [<a_bit>] louder | speak up [<a_bit>] | i (can't | cannot | can barely) hear you"
    - "([turn | crank | bump | put] <volume> up | (turn | crank) (it | yourself) up | (turn up | increase | raise | boost) <volume> | more volume | turn up) [<a_bit>]"
    - "[it's | that's | you're | you are] too (quiet | soft)"
  quieter:
    - "[speak | talk | be | make it | go] [<a_bit>] (quieter | softer | more (quietly | softly)) | not so loud | keep it down"
    - "([turn | bring | put] <volume> down | (turn | bring) (it | yourself) down | (turn down | decrease | lower | reduce) <volume> | less volume | turn down) [<a_bit>]"
    - "[it's | that's | you're | you are] too loud"
  full_volume:
    - "(full | max | maximum) volume | [set | turn] <volume> [up] [to] (full | max | maximum)"
  set_volume:
    - "[set | change | turn | put] <volume> [up | down] [to | at] {number} [{percent}]"

  read:
    - "read (<it> | <the> <print>) [out] [loud | aloud] [to me] | read (me | out) (<it> | <the> <print>)"
    - "read (this | that) list [to me]"
    - "(what does | what do) (<it> | <the> <print>) say | (tell me | read [me]) what (<it> | <the> <print>) says"
    - "(<what_is> | read [me] what's) written (here | there | on (<it> | <the> <print>)) | read what's in front of me"
  scan:
    - "scan [<it> | [<the>] <code> | <the> (product | item | <print>)] | (read | check | decode) [me] [<the>] <code>"
    - "<what_is> [in | on] <the> <code> | what does <the> <code> say | where does <the> <code> (go | lead | point)"

  lists:
    - "(what | which) lists (do i have | are there | have i got) | (<what_is> | list | show [me] | read [me] | tell me) [all] my lists"
  clear_list:
    - "(clear | empty | wipe | erase) [out] <the_list> | (remove | delete | clear | take) everything (from | off | on) <the_list>"
  read_list:
    - "(read | show | list | <tell> | go through) [me] [out | back] [everything on] <the_list> [back | out] [to me]"
    - "[<tell> | read [me] | show me] (<what_is> | what (do i have | have i got | else is | did i put) | is there anything) [left] (on | in) <the_list>"
    - "what are <the_list> | what {notes} do i have | what {groceries} do (i | we) need | what do (i | we) (need | have) to (buy | get)"
  remove_from_list:
    - "(remove | delete | take | cross | scratch | strike | tick | check | drop | erase) [off] [the] {item} (from | off [of] | out of) <the_list>"
    - "(cross | tick | check) off [the] {item} [on <the_list>] | (cross | tick) [the] {item} off"
  add_to_list:
    - "(add | put | stick | write [down] | include | pop | throw | jot down) [some] {item} (to | on | onto | in | into) <the_list> [too | as well]"
    - "(and | at) {ware} to <the_list>"  # as "add" is often misheard
    - "(add to | put on) <the_list> {item}"
    - "(i | we) (need | have) to buy [some | more] {item} | (we're | we are) out of {item} | (i | we) ran out of {item}"
  note:
    - "((take | make | add | write | create | save | leave) [me] [down] a [new | quick] note | new note | note to self | note [down]) [that | saying | that says] {text}"
    - "(write | jot) (down | this down) [that] {text}"
  recall:
    - "(what do you | do you) (remember | recall | know) about (my | our) {text} | (what do you | do you) (remember | recall) [about] {text}"
    - "what did i (say | tell you | ask you to remember) about {text} | recall {text} | search (your | my) memory for {text}"
  recall_if_known:
    - "[remind me | tell me] where (did i | have i | i) {text} | (where's | where (is | are) | what's | what is | when's | when is | remind me (of | what)) (my | our) {text}"
  remember:
    - "(remember | don't forget | do not forget | keep in mind | memorize | memorise) [that | this] {text}"

numbers: {
  one: 1, two: 2, three: 3, four: 4, five: 5, six: 6, seven: 7, eight: 8, nine: 9, ten: 10,
  eleven: 11, twelve: 12, thirteen: 13, fourteen: 14, fifteen: 15, sixteen: 16, seventeen: 17,
  eighteen: 18, nineteen: 19, twenty: 20, thirty: 30, forty: 40, fifty: 50, sixty: 60,
  seventy: 70, eighty: 80, ninety: 90, hundred: 100, one hundred: 100, two hundred: 200,
  couple: 2, half: 0.5, quarter: 0.25, three quarters: 0.75,
}

units: {
  second: 1, seconds: 1, sec: 1, secs: 1, minute: 60, minutes: 60, min: 60, mins: 60,
  hour: 3600, hours: 3600, day: 86400, days: 86400,
}

# Other names for a list. The empty one is for "my list".
lists: {"": shopping, grocery: shopping, groceries: shopping, to do: to-do, todo: to-do}

# When the sound leaves a doubt, these are preferred for their slots. Any other words still work.
likely:
  list: >-
    shopping | grocery | groceries | to do | todo | packing | reading | wish | work | gift | task
    | chores | christmas | holiday | travel | movie | notes
  name: "pasta | egg | eggs | tea | rice | oven | pizza | laundry | kitchen | cooking | parking"
  item: "<ware> [[and] <ware>] [and <ware>]"
