# What the device understands by itself. docs/how-to/add-commands.md explains how to add to this.
#
#   (a | b) either   [a] optional   <rule> a rule   {slot} a rule, or else any words, handed on
#   {slot:rule} that rule, handed on as that slot
#
# Case and punctuation do not count. The first command that fits the whole sentence wins.
# No sentence begins with any words, or the recogniser could not search among commands alone.

rules:
  # Around every command. A turn may begin with the end of the wake word.
  before: "[<called>] [<filler>] [<filler>] [please] [<asking>] [please | <just>]"
  after: "[for me | for us] [now | right now] [<tag>]"  # a closing {text} or {label} keeps these
  last: "[please] [thanks]"
  called: "[okay | ok | hey | hi] (nabu | naboo | jarvis | earsight) | boo | bu"
  filler: >-
    okay | ok | hey | hi | hello | oh | ah | um | uh | er | hmm | so | and | now | right | alright
    | all right | [no] (actually | sorry | wait) | also | i'm sorry | yeah | yes | well | hang on
    | hold on | oops | whoops | excuse me | pardon me | great | quick | just | maybe | by the way
    | do me a (favor | favour) [and] | before i forget | on second (thought | thoughts)
  asking: >-
    (can | could | would | will) you [possibly | be able to] | (can | could) (i | we) | you can
    | (i (want | need) | (i'd | i would) like) [[for] you] to | do you think you could | let's
    | (would | do) you mind | go ahead and | (make | be) sure (to | you) | how about
  just: "just | kindly | quickly | also | go ahead and"
  tag: "thanks | thank you | cheers | (will | would | could | can) you | if you can | real quick"

  # Common pieces.
  i_want: "i (need | want) | (i'd | i would) like | (can | could) i (have | get) | (give | get) me"
  tell: >-
    (tell | telling | give | show) me | let me (know | hear) | remind me [of] | check | hear | know
    | do you [happen to] know | (can | could | may) i (have | get) | i wonder | any idea
  what_is: "what's | what (is | are)"
  how_is: "how's | how (is | are)"
  the: "the | my | our | a | an | that | this"
  my: "the | my | our | your | these"
  it: "it | this | that | these | them | those"
  have: >-
    do (i | we | you) [still | currently] have | have (i | we | you) [still] [got]
    | (i | we | you) have | i've got
  i_am: "i'm | i am | we're | we are"
  i_have: "(i | we) [have] | i've | we've"
  words: "<word> [<word>] [<word>] [<word>]"
  couple: "<word> | <word> <word>"  # these three take as few as will do
  few: "<couple> | <word> <word> <word>"
  several: "<few> | <word> <word> <word> <few>"
  phrase: "<several> | <words> <words> [<words>] [<words>]"
  and_so: "[so | and] [please] [<asking>] [please | just]"  # between two clauses
  at_present: "today | so far | again | currently | exactly | at the moment | already | yet"

  # Numbers and lengths of time.
  ones: "one | two | three | four | five | six | seven | eight | nine"
  teens: >-
    ten | eleven | twelve | thirteen | fourteen | fifteen | sixteen | seventeen | eighteen
    | nineteen
  tens: "twenty | thirty | forty | fifty | sixty | seventy | eighty | ninety"
  number: "<decimal> | [a | <ones>] hundred | [[a | <ones>] hundred [and]] <small>"
  small: "<tens> [<ones>] | <teens> | <ones>"
  unit: >-
    second | seconds | sec | secs | minute | minutes | min | mins | hour | hours | hr | hrs
    | day | days | week | weeks
  short_unit: "second | seconds | sec | secs | minute | minutes | min | mins"
  span: >-
    (<number> [and (a half | a quarter | three quarters)] [more | extra] | a | an [extra]
    | [a] half [a | an] | a couple [of] [more] | the next | [<number> | zero] point <ones>
    | ([a] quarter | three quarters) [of an]) <unit> [and a (half | quarter)]
  duration: "<span> [[and] <span> [[and] <span> [[and] <span>]]]"
  about: "about | around | exactly | another | um | uh | like | say | just | the next"
  from_now: "time | [starting] from now | starting now"

  # Times of day.
  hour: "<digits> | <ones> | <teens>"
  minute: "<digits> | (oh | o) <ones> | <teens> | <tens> [<ones>] | five | half | [a] quarter"
  to_the_hour: "to | till"
  am: "am | a m | (in the | this) morning"
  pm: "pm | p m | (in the | this) (afternoon | evening)"
  night: "tonight | at night"
  morning: "morning | mornings"
  evening: "afternoon | afternoons | evening | evenings"
  nights: "night | nights"
  part_of_day: "{am:morning} | {pm:evening} | {night:nights}"  # only after a day: not "good night"
  noon: "noon | midday | mid day"
  midnight: "midnight"
  clock: >-
    ({minute} [minutes] (past | after | {to_the_hour}) ({hour} | {noon} | {midnight})
    | {hour} [o'clock | {minute}] | {minute:half} {hour} | [twelve | 12] ({noon} | {midnight}))
    [{am} | {pm}]
  half: "half"  # "half six" is 6:30
  moment: >-
    [for] <day> ([{starting}] at | for | by | when (it's | it is | it gets to)) [about | around]
    <clock> [for] <day>

  # Dates, and what repeats.
  today: "today"
  tomorrow: "tomorrow"
  day_name: "monday | tuesday | wednesday | thursday | friday | saturday | sunday"
  day_names: "mondays | tuesdays | wednesdays | thursdays | fridays | saturdays | sundays"
  month: >-
    january | february | march | april | may | june | july | august | september | october
    | november | december
  ordinal: >-
    <decimal> (st | nd | rd | th) | [twenty | thirty] (first | second | third | fourth | fifth
    | sixth | seventh | eighth | ninth) | tenth | eleventh | twelfth | thirteenth | fourteenth
    | fifteenth | sixteenth | seventeenth | eighteenth | nineteenth | twentieth | thirtieth
  calendar_date: >-
    (<month> [the] (<ordinal> | <decimal> | <small>) | [the] (<ordinal> | <decimal>) [of] <month>)
    [<decimal>] | <date_in_figures>
  date: >-
    [on] ([<day_name>] <calendar_date> | [this [coming] | next] <day_name> [the <ordinal>])
    | on the <ordinal> [of <month>] | [the] day after tomorrow
    | in (<number> | a) (day | days | week | weeks | month | months | year | years) [time]
  day_of_month: "[on] the <ordinal>"
  until: "<date> | the <ordinal> | tomorrow"
  starting: "starting [from] | beginning"
  every: "every | each"
  often: "hourly | daily | weekly | monthly | yearly | annually | everyday"
  some_day: "<day_name> | <day_names> | weekday | weekdays | weekend | weekends"
  more_days: "[and] <day_name> | [and] <day_names>"
  some_days: "<some_day> [<more_days> [<more_days> [<more_days> [<more_days> [<more_days>]]]]]"
  period: "<unit> | month | months | year | years"
  repeat: >-
    (<every> (<duration> | [other | single | <number>] <period>) | <often>) [on <some_days>]
    | [<every> | from] monday (to | through) friday
    | <every> [other] <some_days> | [on] (<day_names> [<more_days>] [<more_days>] | weekdays
    | weekends)
  every_month: "<every> month"
  how_often: "<often> | weekday | weekend"
  one_day: "({today} | {tomorrow} | {date}) [<part_of_day>]"
  day_part: >-
    {date:day_of_month} of {repeat:every_month} | {repeat} [<part_of_day>] | [{starting}] <one_day>
    | {repeat:every} <part_of_day> | {am} | {pm} | {night} | (until | till | through) {until}
  day: "[<day_part> [<day_part> [<day_part>]]]"
  interval: "<every> (<duration> | [other] (hour | minute)) | hourly"
  now_and_then: "{repeat:interval} [(until | till | through) {until}]"
  weekday: "<some_day>"

  # Timers, alarms and reminders.
  countdown: "timer | countdown | count down"
  alarm: "alarm"
  reminder: "reminder"
  timer: "{countdown} | {alarm} | {reminder}"
  countdowns: "timers | countdowns"
  alarms: "alarms"
  reminders: "reminders"
  timers: "{countdown:countdowns} | {alarm:alarms} | {reminder:reminders}"
  any_timer: "<timer> | <timers>"
  name: "<couple>"
  short_name: "<few>"
  called_what: >-
    for {name:known_name} | ((for | on) (the | my) | called | named) {name:short_name}
  known_name: >-
    pasta | spaghetti | noodle | noodles | egg | eggs | tea | coffee | rice | oven | pizza | bread
    | dough | cake | cookie | cookies | chicken | turkey | steak | fish | salmon | roast | potato
    | potatoes | broccoli | veg | soup | sauce | toast | grill | dinner | lunch | kitchen | cooking
    | baking | laundry | washing | dryer | parking | nap | break | workout | plank | meditation
    | study | homework | focus | meeting | bath | shower | medicine | morning
  start: >-
    set [up] | sent | start [up] | create | make | put [on | in] | (pop | stick) [on] | begin | run
    | add | get | do | have | need | sound | schedule | setting | starting | <i_want>
  a_new: "[me | us] [<the> | another] [new | quick | second]"
  running: >-
    set [up] | on | going | running | active | to (go off | ring) | that (goes | is set to go) off
  named: "for [the | my] | called | named | labelled | labeled | [and] (call | name | label) it"
  reminding: "remind | reminds | reminding | reminded"
  telling: >-
    (tell | alert | ping | buzz | nudge | notify | warn) (me | us) | let me know | beep
    | give me a (shout | nudge | buzz | heads up) | don't let me forget
  remind: >-
    {reminder:reminding} (me | us) | be {reminder:reminding} | {telling}
    | [<start> | send] <a_new> [{repeat:how_often}] {reminder} [for me]
  to_say: "[(to | and) (remind | tell) me] (to | about | that | of | saying | it's time to)"
  for_what: "for (me | us) | (<named> | <to_say>) {label}"
  start_timing: >-
    [<start>] <a_new> <timer> ([for me] | [<running>] <called_what>)
    | <start> <a_new> {name} <timer> | <a_new> {name:known_name} <timer>
    | time [me | this | the {name:known_name}] | count [down]
    | start (counting down | timing | the clock)
  asleep: "wake (me | us) [up] | get me up | (wake | get | be) up | be woken [up]"
  waking: >-
    [i have to | make sure i] {asleep}
    | [<start>] <a_new> [{repeat:how_often}] [wake up | {am:morning}] alarm [for me]
    [<running> | to {asleep}]
  delete: "delete | remove | get rid of"
  silence: "stop | kill | end | (turn | switch | shut) off | dismiss"  # may mean only the ringing
  off: "off"
  cancel: >-
    cancel | cancelled | cancelling | {silence} | {delete} | clear | scrap | drop | disable | ditch
    | forget [about] | never mind | i (don't | do not | no longer) need
  how_long: >-
    how (long | long's | much (longer | [more] time | time's) | many [more] (minutes | seconds))
  left: "left [to go] | remaining | remains | to go"
  over: "[nearly | almost] (done | up | finished | over) | (go | goes | going | gone) [off]"
  its_time: "<clock> [{night}] [[for] <one_day>] | <one_day> [at <clock>]"
  which_one: >-
    [<the>] [current | running | paused | scheduled] [{length:duration} | <clock>] [{name}] <timer>
    [i [just] set] [(for | of) {length:duration} | [for | at] <its_time>
    | (<named> | (about | on) [the | my] | to) {name:short_name}]
  all: "(all | both) [of] [the | my] | the | my"
  which_ones: "<which_one> | {all} <timers>"
  that_timer: "<which_one> | [<the>] (<timers> | {name:known_name})"
  which_one_briefly: "[<the>] [<clock>] [{name}] <timer>"
  more_time: "(<number> | a couple [of]) (more | extra) <unit> | <span> more"
  longer: "increase | extend | lengthen | prolong | (push | move) back"
  shorter: "decrease | reduce | shorten | cut"

  # Lists.
  list: "<couple>"
  bare_list: "<known_list> | <word>"  # "delete eggs from list" names no list
  known_list: >-
    shopping | grocery | groceries | to do | todo | task | packing | reading | wish | work | gift
    | chores | errands | christmas | birthday | holiday | travel | camping | party | guest | movie
    | book | notes | hardware [store] | pharmacy | garden | school | house | bucket
  the_list: >-
    [(<the> | mine) [<whole>] [{list}] | {list:bare_list}] list
    | [<the>] ({notes} | {groceries} | {to_do} [list])
    | [<the>] list (of | for | called) ({to_do} | {groceries} | {list})
  this_list: "[the | my | our] ([{list:known_list}] list | {notes})"  # to begin a sentence with
  naming_a_list: >-
    [on | to | for] <this_list> <and_so> (add | put | <need>) | update <this_list> with
    | (another | one more | a new | new) [thing | item | one] (for | on) <this_list>
  whole: "whole | entire | full | complete | current"
  notes: "notes"
  to_do: "to dos | todos | to do | tasks | (things | tasks) to (do | complete)"
  groceries: "groceries | shopping [cart | basket] | things to buy"
  done: "done | complete | completed | finished"
  at_the_shop: "(at | from) the (shop | shops | [grocery] store | supermarket)"
  things: >-
    everything | anything | (every | each) item
    | [all] [of] [the] (items | things | stuff | contents | tasks)
  some: "[some] [more]"
  add: >-
    add | stick | write [down] | include | pop | throw | toss | (jot | note | put) down
    | save | place | put | chuck | bung | adding | putting
  onto: "[back | down] (to | on | onto | on to | in | into)"
  too: >-
    too | as well | again | for (later | today | tomorrow) | if it's not [already] (there | on it)
  remove: >-
    remove | delete | take | <tick> | drop | erase | clear | knock | get rid of | removing | taking
  tick: "cross | tick | check | scratch | strike"
  untick: "untick | uncheck | uncross | unmark | un (tick | check)"
  ticked: >-
    (ticked | checked | crossed) [off | out] | done | completed | finished | bought
  ticked_off: "(ticked | checked | crossed | tick | check | cross) off"
  ticked_things: >-
    [all [of]] [the | my] <ticked> (items | things | ones | {to_do} | stuff)
    | (what's | what is | everything [that's] | what (i | i've | i have)) <ticked>
  on_the_list: "(on | in | <from>) <the_list>"
  from: "from | off [of | from] | out (of | from)"
  out_of: >-
    <i_am> [all | almost | nearly | running | getting] (out of | low on)
    | <i_have> [just | nearly | almost] (ran | run) out of
  we_are_out_of: >-
    (we're | we are) [all | almost | nearly | running | getting] (out of | low on)
    | <i_have> [just | nearly | almost] (ran | run) out of
  task: "to do [item] | todo | task"
  need: "(i | we) [also | still] need [to (buy | get | pick up)]"
  got: >-
    <i_have> [already | just] (got | have | bought | picked up | found | done | did | finished)
    | (i | we) (don't | do not | no longer) need
  show: >-
    (read | reading | show | list | open [up] | display | repeat | say | play | see
    | review | name) [me] [out | back | off | through] [to me] | (pull | bring) up
    | <tell> | (go | run | walk me | take me) (through | over)
  aloud: "[back | out] [to me] [[out] loud | aloud] [to me]"
  clear: "(clear | empty | wipe | reset | erase | delete | scrap | get rid of | clean) [out | off]"
  discard: "(throw | toss | chuck) (away | out) | discard | trash"
  everything: "everything | [all [of]] [the] (items | things | tasks) | every item | it all"
  whats_on: >-
    [<show>] <what_is> [<things>]
    | [<show>] what [else | all | <things>] (<have> | is | are | [did | have] i <added>)
    | how many <things> (are [there] | <have>) | [is there | <have>] anything [else] | (is | are
    | <have> | (did | have) i [already] <added> | <tell> (if | whether)) <words> [<words>]
  added: "(put | add | added | write | written) [down]"
  tick_off: "(cross | tick | check) off | remove | delete | get rid of"
  one_item: "<phrase>"
  wares: "<ware> [and <ware>]"
  ware: >-
    [oat | soy | almond | coconut | whole] milk | bread | rolls | bagels | tortillas | crackers
    | eggs | [peanut] butter | margarine | [cream] cheese | cheddar | mozzarella | parmesan | feta
    | [greek] (yogurt | yoghurt) | [ice | sour | double | heavy] cream | coffee [beans | filters]
    | tea [bags] | [brown] sugar | flour | yeast | baking (powder | soda) | vanilla | salt
    | [black] pepper | cinnamon | cumin | paprika | oregano | basil | parsley | mint | thyme
    | coriander | cilantro | rice | pasta | spaghetti | noodles | lentils | chickpeas | cereal
    | granola | oats | oatmeal | jam | honey | [maple | cough] syrup | [olive | vegetable] oil
    | vinegar | ketchup | mustard | mayonnaise | (soy | tomato | hot | pasta) sauce | salsa | hummus
    | pickles | olives | soup | [green | black | baked] beans | [frozen] peas | corn | nuts
    | almonds | walnuts | peanuts | raisins | chips | crisps | popcorn | biscuits | cookies
    | chocolate | candy | cake | pizza | apples | pears | bananas | oranges | lemons | limes
    | grapes | strawberries | blueberries | raspberries | cherries | peaches | plums | melon
    | watermelon | pineapple | mangoes | avocados | fruit | vegetables | tomatoes
    | [sweet] potatoes | [red | spring] onions | garlic | ginger | carrots | celery
    | [bell | red] peppers | cucumber | cucumbers | lettuce | spinach | kale | cabbage | broccoli
    | cauliflower | asparagus | zucchini | leeks | mushrooms | salad | chicken [breasts | thighs]
    | turkey | [ground] beef | mince | steak | lamb | pork | ham | bacon | sausages | fish | salmon
    | tuna | shrimp | prawns | tofu | [sparkling] water | [orange | apple] juice | lemonade | soda
    | beer | [red | white] wine | ice | [dish | hand] soap | washing (up liquid | powder) | shampoo
    | conditioner | shower gel | deodorant | toothpaste | toothbrush | floss | razors
    | toilet (paper | roll) | kitchen roll | paper (towels | plates) | tissues | napkins
    | [laundry] detergent | dishwasher tablets | bleach | sponges | (trash | bin | garbage) bags
    | [tin] foil | cling film | batteries | light bulbs | candles | matches | stamps | envelopes
    | tape | flowers | (cat | dog) (food | treats) | cat litter | diapers | nappies | wipes
    | sunscreen | aspirin | ibuprofen | paracetamol | vitamins | bandages | plasters

  # Notes and memories.
  make: >-
    take | make | add | write | create | save | leave | jot | start | record
    | keep | making | taking
  a_note: >-
    <make> [me] [down] [a] [new | quick | little] (note | memo) [down | for me | to (self | myself)]
    | ((write | jot | note) [this | that | something] | (take | get) (this | that)) down [for me]
    | [new | quick | here's a] note [to (self | myself)]
  in_my_notes: "(to | in | into) (my | the) notes"
  keep_in_mind: >-
    (remember | memorize | memorise | (don't | do not) forget | (keep | bear) in mind)
    [this | something] [for me | for later]
  told_you: "(tell | told | ask | asked | want | wanted | get) [you] to remember [for me]"
  fact: "(my | our) <words> <be> <words> [<words>] | i (parked | left | put) <words> [<words>]"
  question: "what | which | who | when | where | how [much | many | long]"
  wondering: >-
    <tell> | [do you] (remember | recall) | did i tell you
    | i (forgot | forget | (can't | don't) remember)
  detail: >-
    room | level | floor | row | seat | gate | platform | size | day | date | time
    | number | colour | color | drawer | table | entrance
  be: "is | are | was | were"
  where: "where | where's"
  mine: "my | our | i | we"
  our: "my | our"
  about_me: >-
    ([<detail>] (did | have | am | <be>) {mine} | <detail> [<word>] (do | does) {mine}
    | <word> did {mine} say | (do | does) {mine:our}) <words> [<words>]

  one_ware: "[some | a | an | the | <number>] <ware>"
  compound: >-  # one thing, though "and" is in its name
    (mac | macaroni) and cheese | fish and chips | salt and (vinegar | pepper <word>)
    | cheese and onion | sour cream and (onion | chive) | (cookies | peaches) and cream
    | pork and beans | bread and butter pickles | fruit and nut | oil and vinegar dressing
    | honey and (lemon | mustard) | ham and cheese <word> | chicken and mushroom | gin and tonic

  # A slot of any words takes whatever else was not understood. These give that away, and the
  # sentence is then no command.
  joining: "and | or | but | to | from | of | at | by | for | the | a | an | my | our | your"
  short_day: "mon | tue | tues | wed | thu | thur | thurs | fri | sat | sun"
  short_month: "jan | feb | mar | apr | jun | jul | aug | sep | sept | oct | nov | dec"
  time_word: >-
    today | tomorrow | tonight | yesterday | <weekday> | <every> | <often> | twice | o'clock
    | noon | midday | midnight | <date_in_figures> | <calendar_date> | on the <ordinal>
    | (my | your | his | her | their | local | eastern | central | mountain | pacific) time
    | utc | gmt | est | pst | cet | repeating | recurring
    | tmrw | tmr | tonite | (on | next | this | by) <short_day> | <short_month> <decimal>
    | <decimal> [st | nd | rd | th] [of] <short_month> | (on | in) <digits>
    | (of | over | during) [the | this | next] (week | month | year)
    | (in | on | by | until | next | this | of) <month> | <hour> (am | pm | a m | p m)
    | (at | by | before | after | around | until | till | past) <hour>
    | (in | within | after) [<few>] <period> | (next | this | per | times a | once a) <period>
    | for (<number> | a) (days | week | weeks | month | months) | fortnight
    | <period> (before | after | early | earlier | later | ahead | from)
    | (in the | this) (morning | afternoon | evening) | at night
    | on (christmas | easter | halloween | thanksgiving | new year's | payday | <few> (day | eve)
    | <word> (birthday | anniversary))
  leftover_label: >-
    [{text}] <time_word> [{text}] | (and | or | <duration>) [{text}]
    | {text} (and | then) (<start> | <add> | <cancel>) [{text}] (<any_timer> | list) [{text}]
    | [{text}] (<joining> | about | after | before | until | not | except | next | last | <ordinal>
    | (<number> | a) (day | days | week | weeks | month | months))
  leftover_name: >-
    [{text}] (<time_word> | <period> | for | point | half | quarter) [{text}]
    | (today's | tomorrow's | tonight's) [{text}]
    | (<joining> | on | in | off | all | next | last | other | more | extra | <ordinal>) [{text}]
    | [{text}] (<joining> | <number>)
  leftover_item: >-
    (and | or | away | off | from | of | onto | into) [{text}] | [{text}] <joining>
    | {text} (<onto> | <from>) <the_list> [{text}] | <it> | everything | all
    | [<it> | <the> | <number> | some | another] [new | more | other] (item | items | thing
    | things | stuff | one | ones | list) | some | more | nothing | the (same | usual | rest)
    | (up | down | out | back) [<the> {text}] | (this | that | these | those) <word>
    | [<the>] (song | track | album)
    | [{text}] ((and | but) not | (all | everything) but | except | instead of) {text}
  leftover_list: >-
    (and | or | of | from | off | <the> | other | new | same | last | next | every | all) [{text}]
    | [{text}] (<joining> | contact | contacts | play | mailing)

  # The device, and what it sees.
  glasses: "you | we | i | it | <my> glasses"
  battery: "battery [life | power | charge] | charge | power | juice"
  the_battery: "[<my>] [current | glasses | remaining] battery"
  charged: >-
    [still | running | getting | fully | nearly | almost | about to]
    (low | charged [up] | flat | dead | dying | die | charging | full | empty)
  network: >-
    [the | a | an | any | my | your | our] ((internet | network | wifi | wi fi)
    [connection | access] | connection | signal | service | reception)
  online: >-
    online | offline | (connected to | on) <network> | connected | working <well> | up and running
  well: "[okay | ok | properly | alright | all right | fine | correctly]"
  sense: "[the | your | my] (mic | microphone | mike | camera | mics | microphones | cameras)"
  senses: "[both] <sense> [[and] <sense>]"
  spying: "listening | watching | recording | filming | listen | watch | record"
  switch: "turn | switch | shut | put | turning | keep"
  privacy: "(private | privacy | incognito) [mode]"
  go_private: >-
    [go | be | stay | going | enter | enable | start | activate | <switch> on
    | (go | switch | put (yourself | me | <glasses>)) (in | into | [in] to | on)] <privacy> [on]
    | (<i_want> | give us | we need) [some | a (little | [little] bit of | moment of)] privacy
    | <switch> <privacy> on | <i_want> a private moment | (stop | pause | quit | don't
    | do not | no [more]) <spying> [(and | or) <spying>] [to (me | us | this) | in]
    | (mute | disable | kill | cut | pause | <switch> off) <senses>
    | [<switch>] <senses> off [[and] <sense> off]
  volume: >-
    [the | your | my] ([speaker] volume [level] | sound | voice | audio | speaker | speakers)
  loudness: "<volume> | it | that | this | yourself"
  turn: "turn | crank | bump | put | bring | knock | pump | nudge | dial | turning"
  speak: >-
    speak | talk | be | go | get | speaking | talking
    | (make | set | turn | have | <i_want>) [<loudness>]
  a_bit: >-
    [just | by] (a [tiny | little] (bit | little | touch | notch | tad | lot | smidge)
    | one notch) [more] | slightly | some [more] | much | way | even | more | again | really | very
  it_is: "it's | the volume's | that's | you're | (it | that | this | <volume>) is | you are"
  level: "<number> | half | halfway | half way"
  speed: "<decimal> | <ones> [point <ones> | and a half] | [zero] point <ones> | half"
  pace: "[the | your | my] [speech | speaking | talking | voice] (speed | rate | pace)"
  by_so_much: "[by] [about] {level} [{percent} | points]"
  out_of_ten: "out of (ten | 10)"
  down: "down | lower | decrease | reduce | drop"
  percent: "percent | per cent | %"
  most: >-
    [the | your] (full | max | maximum | highest | loudest | top) [volume | blast | setting | level]
  cannot: "[i] (can't | cannot | couldn't | could not | can (barely | hardly)) [really | quite]"
  unheard: >-
    <cannot> hear [you | that | it | a thing] [very well | properly]
    | [<it_is>] [still] [<a_bit>] too (quiet | soft | low) | you're <a_bit> quiet
  deafening: >-
    [ow | ouch | whoa] ([<it_is>] [still] [<a_bit> | far] too loud | <it_is> [<a_bit> | so] loud)
    | you're shouting
  be_louder: >-
    [<speak>] [<a_bit>] (louder [than that] | more loudly) | (speak | speaking) up
    | turn up | [<speak>] <volume> [<a_bit>] (higher | louder)
    | [<a_bit>] (more | higher) volume | (<volume> | <turn> <loudness>) [back] up
    | (<turn> up | up | increase | raise | boost) <volume>
  be_quieter: >-
    [<speak>] [<a_bit>] (quieter | softer | more (quietly | softly) | less loud)
    | [<speak>] <volume> [<a_bit>] lower | [<a_bit>] less volume | (turn | quiet) down
    | lower it | (<volume> | (<turn> | keep | tone) <loudness>) [back] down | not [quite] so loud
    | (<turn> down | decrease | lower | reduce | drop) <volume> | (speak | talk) (quietly | softly)
    | (don't | no need to) shout | stop shouting
  again: "again | once (more | again) | one more time | another time"
  said: >-
    that | it | this | what you [just] (said | told me) | (the | that | your) [last
    | previous] (answer | thing | part | bit | one | sentence | response | message) [you said]
  missed: >-
    [i] ((didn't | did not | couldn't) [quite] (catch | hear | get | understand)
    | missed) [<said> | you] | i wasn't listening | pardon | what
  last_change: >-
    [the | my | that | your] (last | previous) [one | thing | bit | change | action
    | command | step | edit] [(you | i) (did | said | added | made)] | (the | that) change
    | what (you | i) [just] (did | said | added)
  mistake: >-
    [no] (that's | that (is | was)) (wrong | not right | a mistake
    | not what i (meant | wanted | said)) | i didn't (mean | want) (that | to [do that | add that])
    | my mistake | i made a mistake | i've changed my mind | i changed my mind
    | wrong (one | list | item) | no
  retraction: >-
    never mind [that] | nevermind | forget [about] (it | that) | forget i (asked | said anything)
  enough: >-
    (stop | quit) [it | that | there | right there | talking | speaking | reading | doing that]
    | cancel [that | it] | abort | halt | pause | [be] quiet | shut up | silence | hush
    | shush | shh | never mind [that] | nevermind | (forget [about] | leave | skip) (it | that)
    | forget i (asked | said anything) | [that's | that is | i've heard] enough
    | (that's | that is | that was) (all | it | everything | fine) [i (need | needed)]
    | (that'll | that will) (do | be (all | it)) | [<i_am>] all (done | set)
    | <i_am> (done | finished | good) [here] | no (thanks | thank you)
    | [it's] nothing [else | more] | [it] doesn't matter | don't (worry [about it] | bother)
    | go [back] to sleep | go away | goodbye | [good] bye | (see | talk to) you later
    | false alarm | i wasn't talking to you | no need [to go on]
  kinds_of_things: >-
    [(kind | kinds | sort | sorts | type | types) of] (things | stuff | questions | commands)
  is_possible: >-
    (can you | you can | (are you | you're) able to) [still] (do | answer
    | (help | assist) [me] with) | (can i | i can) (say | use | ask [you] [about | to do]) [to you]
    | works | work
  print: >-
    text | label | sign | page | letter | menu | note | package | packet | box | bottle | document
    | writing | screen | receipt | paper | card | notice | poster | ticket | form | jar | tin | can
    | words | instructions | directions | ingredients | [small | fine] print | recipe | leaflet
    | packaging | tag | board | plaque | display | envelope | bill | paragraph | back | front | one
    | book | headline | timetable | prescription | sticker | map | carton | table | wall | door
  in_view: >-
    (right | over) (here | there) | here | there | in front of me
    | (i'm | i am) (holding | looking at) | ahead
  this_print: >-
    (<it> | (<the> | these) [whole | street | road | food] <print>)
    [(on | of | from | in) (<it> | here | <the> <words>)] [<in_view>]
  cannot_read: >-
    <cannot> (see | read | make out) [<this_print>] | [(have | take) a] look at <this_print>
    | this <print> [is too small] | <here_is> <print> [here]
  here_is: "(here's | there's | i've got | i have) (a | an | some)"
  barcode: "(q r | qr | bar) code | barcode | barcodes | q r | qr"
  code: "<barcode> | code"
  this_code: "[<the>] <code> [(on | of | from | in) (<it> | <the> <words>)] [<in_view>]"

commands:
  # These look or sound like a command below, but doing that one would be wrong.
  not_a_command:
    - "(<what_is> | who's | who is) <it> | what does <it> (do | mean)"
    - "hello | good (morning | night) | i don't need (a | an) <timer>"
    - "(don't | do not | never) (stop | turn it (up | down) | (set | cancel) <the> <timer>)"
    - "no <timer> [{text}] | put <it> (up | down) [{text}]"
    - "<remind> <day> <to_say> {text} for <hour> [<one_day> | {repeat}]"
    - "tell me about {text}"
    - "remember (<question> | if | whether | why | (the | that) time) {text}"
    - "<need> (<things> | something) [{text}]"
    - "<out_of> (time | luck | here | range | ideas | options | breath | money | <the> {text})"
    - "(<a_note> | <keep_in_mind> | note) [[of] (<it> | me) [<print> | place | down | for later]]"
    - "(<add> | <remove>) (<it> | something | an item) (<onto> | <from>) [<words>] list"
    - "<add> everything {text} | remember ((my | our) <name> | to <remove> {text} list)"
    - "(<add> | <remove>) {text} list (and | then) {text}"

  stop:
    - "[no] {retraction} [sorry | then | i (found | got) it]"  # drops a waiting question too
    - >-
      [no | thanks | thank you | got it] [you can] <enough> [for now]
      [[thanks | thank you] <enough>] [stop | for now | sorry | then | i (found | got) it]
    - "(stop | silence) [the | that] (alarm | ringing | beeping)"
  private:
    - "<go_private> [[for] [<about>] {duration} | for (a [little] (while | bit | moment) | now)]"
    - "[<i_want> | give us | for] [<about>] {duration} [of | <and_so>] <go_private>"
  repeat:
    - >-
      [<missed> <and_so>] (repeat | repeating | replay) [<said> | yourself] [back] [to me] [<again>]
    - >-
      [<missed> <and_so>] (say | saying | (tell | give) me | [let me] hear | play
      | (go | run) (over | through)) [<said>] <again>
    - "<missed> <again> | <again> | come again | pardon [me] | [i] beg your pardon | sorry what"
    - "(say | you said) what"
    - >-
      [i] ((didn't | did not | couldn't) [quite] (catch | hear | get | understand) | missed)
      (<said> | you) [sorry]
    - >-
      [<missed>] what (did you [just] (say | tell me) | was (<said> | that you [just] said))
      [again | sorry]
    - "(run | read) (that | it) [(by | past | to) me] again | tell me what you [just] said"
  undo:
    - "[<mistake> <and_so>] (undo | undoing | revert | reverse | roll back) [<it> | <last_change>]"
    - "[<mistake> <and_so> | i] (take | change | roll) (that | it) back | (scratch | strike) that"
    - "i didn't mean to (do | add | delete) that"
    - "(take back | cancel | scratch) <last_change>"
    - >-
      ((put | change | set | go) [it | that] back | restore it) [to]
      (how | the way | as | what) it was [before]
    - "go back (one | a) step | (bring | put) back what (i | you) just (deleted | removed)"
  redo:
    - "redo [it | that | <last_change>] | restore that | undo the undo"

  cancel_timers:
    - >-
      <cancel> [(all | both | any) [of]] [the | my] [running | active] <timers>
      [[and] [<my>] <timers>] [and [<my>] <timers>] [anymore]
    - "<cancel> every [single] <timer> [that's running | i have]"
    - "[turn | switch | shut] [(all | both) [of]] [the | my] <timers> {silence:off}"
  snooze:
    - "(snooze | hit snooze) [it | that | <which_one_briefly>] [[for] [another] {duration}]"
    - "(remind me | ring | tell me) again in {duration}"
  add_time:
    - "(add [on] | (put | give me) another) {duration} [more] [(to | on | onto) <that_timer>]"
    - "add another {duration} [(to | on | onto) <that_timer>]"
    - "[give me | put | i need] ({duration:more_time} | another {duration}) [(to | on) <that_timer>]"
    - "<longer> <which_one> by [another] {duration} | extend <which_one_briefly> [for] {duration}"
    - "give <that_timer> (another {duration} | {duration:more_time})"
    - "make <which_one> {duration} longer"
  take_time:
    - "(remove | take [off | away] | subtract | knock | cut) {duration} <from> <that_timer>"
    - "<shorter> <which_one> by {duration} | make <which_one> {duration} shorter"
    - "(take | knock) {duration} off | (take off | subtract) {duration}"
  pause_timer:
    - "(pause | hold | freeze | suspend) <which_ones> | put <which_ones> on (hold | pause)"
  resume_timer:
    - "(resume | unpause | un pause | continue) <which_ones>"
  cancel_timer:
    - "<cancel> <which_one> [anymore | any more]"
    - "(turn | switch | shut | take) <which_one> off"
    - "[<the>] [{name:known_name}] <timer> (off | <and_so> (cancel | stop | {delete}) it)"
  set_reminder:
    - >-
      ({waking} | <remind> | <start> <a_new> {name:known_name} {alarm}) (<moment> | <now_and_then>)
      [<for_what> <day> | <and_so> set an alarm]
    - "(<remind> | <start> <a_new> {alarm}) <day> <to_say> {label} (<moment> | <now_and_then>)"
    - "<start> <a_new> {alarm} (called | named) {name:short_name} <moment>"
    - "(<moment> | <now_and_then>) <and_so> ({asleep} <day> | <remind> [<to_say> {label} <day>])"
    - "<day_part> <day> <and_so> ({asleep} | <remind> <to_say> {label}) <moment>"
    - "<day_part> <day> <and_so> <remind> <moment> <to_say> {label}"
    - "[<start>] <a_new> (<clock> {waking:alarm} | {waking:alarm} <clock>) [for] <day>"
  set_timer:
    - >-
      (<remind> | {asleep} | <start_timing>) [<running>] [for | of | to | in | after | from]
      [<about>] {duration} [<from_now>] [<for_what>]
    - >-
      [<start>] <a_new> {duration}
      (on (the | my | a) [{name}] (timer | clock) | [{name}] <timer> [<running>] [<for_what>]
      | [on] for the {name:known_name} | starting now)
    - >-
      (<remind> <to_say> | <start> <a_new> <timer> to) {label}
      ((in | after) [<about>] {duration} [<from_now>] | {duration} from now)
    - >-
      [in | after] [<about>] {duration} [<from_now>] <and_so>
      (<remind> [<to_say> {label}] | {asleep})
    - >-
      <remind> (when | once) [it's been | it has been] {duration}
      [(is | are | has | have) (up | passed | over | gone [by])]
  timer_without_a_time:
    - "<start> <a_new> [{name:known_name}] <timer> [set] | ({waking} | <remind>) [for] <day_part> <day>"
    - "{reminder:reminding} me (<day_part> <day> to {text} | to {text} <day_part> <day>)"
  missed_timers:
    - "(did i miss | have i missed) (any <any_timer> | <the> <timer>) [today]"
    - "(what | which) <any_timer> (did i miss | have i missed)"
    - "[<show> | <have> | are there] [any | my | the] missed <timers>"
  timers:
    - >-
      [<tell>] <how_long> [is | are] [there | <have>] [still] <left>
      [(on | for) (<that_timer> | <the> {name})]
    - >-
      [<tell>] <how_long> [is [there | it] | <have>] [<left>] (on | for | until | till | before)
      <that_timer> [rings | ends | [is | are] <over>]
    - "<how_long> (has | have | does | do) <that_timer> [still] (got | have | need) [<left>]"
    - "[<tell>] <how_long> (has | have | does | do) <the> {name} [still] (got | have) <left>"
    - "<tell> <how_long> <which_one> has [got] [<left>]"
    - "[the] [{name:known_name}] <timer> <how_long> [is] [<left>]"
    - "how much longer [<have>] [(on | for) the {name}] | how long <have>"
    - "[<tell>] [<what_is>] [the] (time <left> | remaining time | left) [(on | for) <that_timer>]"
    - >-
      (<show> [[an update] on] | <what_is> [on] | [<what_is> | <tell>] [the] status (of | on)
      | <how_is> | where's | where are we (on | with)) ([all] [of] [<the>] <timers> | <which_one>)
      [doing | going | at | on | looking | say | <running> [for]]
    - >-
      [<tell>] (what | which | how many) <any_timer> (are [there] | is | <have> | did i)
      [still | currently] [<running>] [for <one_day> | <at_present>]
    - >-
      (<have> | (are | is | has) [there] | did i set) (any [{name}] <any_timer> | <the> <timers>
      | <which_one>) [still] [<running> | <over>] [for <its_time> | <at_present>]
    - "(any | active | running) <timers> [still] [<running>]"
    - >-
      ([<the>] [{length:duration} | {name:known_name}] <timer> | <timers>) (status | check)
      | [my] <timers>
    - >-
      (when | when's | what time) [does | will | is | did i set] (my next <timer> | <which_one>)
      [set] [for | due | ring | end | finish | [be | going to] <over>]

  time:
    - >-
      [<tell>] (what time [of day] is it | what time it is | what the time is) [here] [<at_present>]
    - >-
      [<tell>] [<what_is> | say] [the] [current | exact | correct | right | local] time
      [of day] [is it] [here] [<at_present>]
    - "(do you have | have you [got] | [you] got) the time [on you] | how late is it | time check"
    - "what time (<have> | do you make it | is it getting to be) | is it <hour> [o'clock] yet"
    - "what (does the clock say | hour is it)"
  date:
    - >-
      [<tell>] (what | which) (day | date | month | day and date) [of the (week | month)]
      (is it | it is | is | (are we | we're) [on | in] | today is | <have>) [<at_present>] [again]
    - >-
      [<tell> | do you have | have you got | i need] [<what_is>] [the | today's]
      [current | full | day and] date [is it] [for | of] [<at_present>] [again]
    - "<what_is> (today | the day [of the week] [today])"
    - "[<tell>] what ([the | today's] date | today | the day) is [today]"
    - "is (it | today) <day_name> [today] | (what | which) year is it | say the date"
    - "<tell> the day [of the week] | day of the week | today is what (day | date) | date check"
  battery:
    - >-
      [<tell> [on | a]] [<what_is> [left (in | on)] | <how_is> | what] (<the_battery>
      | <my> (charge | power)) [level | levels | status | life | percentage | percent | charge]
      [is] [at | on | doing | like | looking [like] | holding up | check | <left> | report]
      [(on | of | in | for) <glasses>] [<at_present>]
    - >-
      [<tell>] (how much [more] | what (percent | percentage) [of] | what) <battery> [percentage
      | level] [is [there] | <have> | [do] <my> glasses [still] have [got] | have <my> glasses got
      | (am | are) <glasses> (on | at)] [left | remaining] [(in | on) (<glasses> | <the_battery>)]
    - >-
      (is | are) (<the_battery> (<charged> | [still] <well> | good) | <glasses> [fully] charged [up]
      | (you | <my> glasses) <charged>) [yet]
    - >-
      (do | does | will) (<glasses> | <the_battery>) need
      (charging | a charge | to be charged | to charge [<glasses>]) [soon | yet]
    - "should i (charge <glasses> | put <glasses> on charge) [soon]"
    - "(am | are) <glasses> [running | getting | nearly | almost] (low on | out of) <battery>"
    - "(<have> | is there) (enough | much | any) <battery> [left] [(for | to last) <words>]"
    - "what <have> left in <the_battery> | (charge | power) level"
    - >-
      (how (full | charged | low) | what (percent | percentage | level)) (is | are | am)
      (<the_battery> | <glasses>) [at | on]
    - >-
      <how_long> (will | is | until | till | before | has | does | [is] left (on | in))
      <the_battery> [going to] [last | dies | runs out | got [left] | have [left]]
    - "<tell> how (full | charged | low) (<the_battery> is | <glasses> are)"
    - "how (are we | am i | are you) [doing] (on | for) <battery>"
  status:
    - >-
      [<tell> | <what_is> | run] [the | your | a | my]
      [system | device | current | connection | network] status [report | check | update]
    - >-
      is (everything | it all) [still] (working | running | okay | ok | alright | all right | fine)
      <well>
    - "everything [working] (okay | ok | working)"
    - "is [there] (anything | something) wrong | what's wrong | is there a problem"
    - "[are there | do you have] any (problems | issues | errors)"
    - >-
      ((are | am | is) <glasses> | <tell> (if | whether) (you're | you are | <i_am>))
      [still | back | currently] <online> [or (offline | not)] [<at_present>]
    - "are you [still] (there | on | awake | listening | okay | ok | alright | with me)"
    - "[can | do] you [still] hear me <well> | you there | is this [thing] (on | working)"
    - >-
      (<have> | is there | check | test | reach | get on | connect to | <how_is>)
      <network> [status] [<at_present>]
    - "(connection | system | systems) check"
    - >-
      is <network> [still] (working | up | down | back [on | up] | on | connected | okay | ok)
      [<at_present>]
  help:
    - "help [me] | i need [some] help | how (do | can) i use (you | this | <my> glasses)"
    - "how (do you | does this) work | how can you (help | assist) [me]"
    - >-
      [<tell>] what [else | all | exactly | <kinds_of_things>] <is_possible>
      [offline | without <network> | (when | while) (you're | i'm | we're) offline]
    - "(what | which) commands (are there | are available | do you (know | understand | have))"
    - "(<what_is> | <show>) <my> (commands | capabilities | features | options)"

  full_volume:
    - >-
      ([<turn> [up] | <speak>] <loudness> | <turn> | <speak>) [[all the way] up]
      [to | on | at] [the] (full | max | maximum) [volume | blast]
    - "((set | <turn> [up] | raise | increase) <loudness> [up] | go) (to | on | at) <most>"
    - "[<i_want>] [the] (full | max | maximum | highest | loudest | top) (volume | blast) | maximum"
    - "[<turn>] <loudness> ((all the way | right) up | up all the way)"
    - "<turn> up <volume> all the way | max (it | <volume>) out | max [out] <volume>"
    - >-
      [<speak> | <turn> <loudness> up] as (loud | high) as
      (you can [go] | it (goes | will go | can go) | it'll go | possible)
  louder:
    - >-
      [(<unheard> | it's [really | so | too] (noisy | loud) [in | out] here) <and_so>]
      <be_louder> [<a_bit> | <by_so_much>] [<unheard>]
    - "<unheard>"
  quieter:
    - "[<deafening> <and_so>] <be_quieter> [<a_bit> | <by_so_much>] [<deafening>]"
    - "<deafening>"
  set_volume:
    - >-
      ([set | change | make | adjust | <turn> | <i_want> | have | try] <volume> [back] [set]
      [to | at | on] | [<turn> [up | {down}] | raise | increase | boost | {down}] <volume> [back]
      [up | {down}] to) [about | level] {level} [{percent} | {out_of_ten}]
    - "(<turn> it [back] (up | {down}) | ({down} | raise) it) to {level} [{percent}]"
    - >-
      [(set it | go | put it | speak) (to | at | on)]
      ({level} ({percent} | on the) | {level:half}) volume
    - "set it to {level} {percent}"
  faster:
    - "[speak | talk | read | go] [<a_bit>] (faster | quicker | more quickly) [<a_bit>]"
    - "(speed up | (increase | raise | turn up) <pace>) [<a_bit>]"
    - "you're (speaking | talking) too (slow | slowly)"
  slower:
    - "[speak | talk | read | go] [<a_bit>] (slower | more slowly) [<a_bit>] | (speak | talk) slowly"
    - "(slow down | (decrease | lower | reduce | turn down) <pace>) [<a_bit>]"
    - "you're (speaking | talking) too (fast | quickly) | not so fast"
  normal_speed:
    - "[(speak | talk) at | [go] back to] [the | your] (normal | usual | regular) (speed | pace)"
    - "reset <pace> | set <pace> [back] to normal | (speak | talk) normally"
  set_speed:
    - "[set | change] <pace> [to] {speed} [x | times]"
    - "(speak | talk) at {speed} [x | times] speed"

  scan:
    - >-
      [<here_is> <code> [here] <and_so> | try] (scan | scanning) [<this_code> | <this_print>
      | <the> (product | item | thing) [<in_view>]] [and tell me what it (says | is)]
    - >-
      (read | check | decode | open | [(have | take) a] look (at | up)) [me | out]
      <this_code> [out | to me]
    - >-
      [<tell>] [<what_is> [in | on | the (number | link | address) (in | on)]]
      ([<the>] <barcode> | (this | that) code) [on <this_print>] [say | for | here | number | scan]
    - "<here_is> <code> [here] <and_so> read it"
    - "<i_want> (<this_code> | <it>) scanned | give (<this_code> | <it>) a scan"
    - "(what does | <tell> what) <this_code> (say | says | link to | contain | is)"
    - "where does <this_code> (go | lead | point | link | take me) [to]"
  read:
    - >-
      [<cannot_read> <and_so>] [start | try | help me] (read | reading | make out)
      [me] [out | off] <this_print> <aloud>
    - "read [out] (aloud | out loud)"
    - "<i_want> <this_print> read <aloud> | read (this | that) list [to me]"
    - "(read | reading) [me | out] (what's <in_view> | what <in_view> | what (you | i) [can] see)"
    - "[<cannot_read>] (what (does | do) | what's) <this_print> say [<in_view> | on <this_print>]"
    - >-
      [<cannot_read> <and_so>] (<tell> | read [me | out]) what <this_print>
      (says | say) [<in_view> | on <this_print>]
    - >-
      [<tell> | read [me | out]] <what_is> (written | printed | the (words | text | writing))
      (<in_view> | on <this_print>)
    - "read [me | out] what's on <this_print>"

  lists:
    - >-
      [<tell>] (what | which | how many) [other] lists (<have> | i've | are there | exist)
      [saved | made | going] [<at_present>]
    - "(<what_is> | <show>) [the names of] [all] [of] <my> lists [called | (<have> | i've) [made]]"
    - "<have> any [other] lists | [my] lists"
  clear_done:
    - "(<clear> | <remove> | <discard>) [off] <ticked_things> [<on_the_list>]"
  read_done:
    - "(<show> | <what_is>) <ticked_things> [<on_the_list>]"
    - "what (have i | did i | is | has been) [already] <ticked_off> [<on_the_list> | <the_list>]"
  clear_list:
    - >-
      ((<clear> | <discard>) [all [of]] | (<delete> | take | <clear>) [off] <everything> (<from> | on | in))
      <the_list> [out | clean | completely]
    - "<this_list> <and_so> <clear> [it | everything] [out] | start <this_list> (over | again)"
  read_list:
    - >-
      (<show> [all [of]] [<things> (on | in | of)] | <whats_on> [still | left | next | currently]
      (on | in | to)) <the_list> [items | i (took | made)] <aloud> [<at_present> | for today]
    - >-
      (<what_is> | what does | <how_is>) <this_list> [say | look like | looking | have on it]
      [<at_present>]
    - "[my] {list:known_list} list [what's on it | read it <aloud>] | my (list | {notes} | {to_do})"
    - >-
      (what [are my | were my] | <have> any) ({notes} | {to_do} | {groceries})
      [<have> | did i | do (i | we) need] [made | make | taken | take | saved | left] [<at_present>]
    - >-
      [<tell>] what [else] [do] (i | we) [still]
      ((need | have) to (buy | get | pick up) [<at_the_shop>] | need <at_the_shop>) [<at_present>]
    - >-
      [<tell>] (what [else] (<have> [left] | [do] i [still] need) | <what_is> left) {to_do} [today]
  untick_item:
    - "<untick> [the] ({item:one_item} <on_the_list> | {item:few})"
    - "mark [the] {item:several} [as] not ({done} | bought) [<on_the_list>]"
  tick_item:
    - >-
      <got> [the | some] {item:several} [now | already | anymore] <and_so>
      <tick> <it> <from> [<the_list>]
    - "<tick> [off | out] [the] {item:one_item} <from> [on] <the_list> [<too>]"
    - "(<tick> (off | out) | complete | finish) [the] {item:one_item} (on | in) <the_list> [<too>]"
    - >-
      ([on | from] <this_list> <tick> off | (cross | tick | check) off | cross out)
      [the] {item:one_item}
    - "(cross | tick | mark) [the] {item:several} (off | [as] ({done} | bought) [<on_the_list>])"
    - "check [the] {ware} off"
  edit_item:
    - >-
      (change | rename | correct) [the] {item:several} ((on | in) <the_list> (to | into)
      {new_item:phrase} | (to | into) {new_item:phrase} (on | in) <the_list>)
    - >-
      (replace | swap) [the] {item:several} ((on | in) <the_list> (with | for) {new_item:phrase}
      | (with | for) {new_item:phrase} (on | in) <the_list>)
  remove_from_list:
    - >-
      <got> [the | some] {item:several} [now | already | anymore] <and_so>
      <remove> <it> [<from> [<the_list>]]
    - >-
      ((<remove> [off | out | away] | <discard>) [the] {item:one_item} <from> [on]
      | (<tick_off> | i (don't | no longer) (need | want)) [the] {item:one_item} (on | in))
      <the_list> [<too> | anymore]
    - >-
      ((remove | delete) the {task} | [on | from] <this_list> (<tick_off> | take off))
      [the] {item:one_item}
    - "(remove | delete | take off) [the] {ware}"
  add_to_list:
    - >-
      (<out_of> | (i | we) (need | have) to [buy | get] | <need>) <some> {item:several}
      <and_so> <add> (<it> | some [more]) [<onto> <the_list>]
    - >-
      ([(don't forget | remember) to] <add> <some> {item} | (<i_want> | get | make sure [that])
      <some> {item:several} ([is | are | gets | to be] (added | put) | is | are))
      <onto> <the_list> [<too>]
    - >-
      (<add> (to | on) [<the>] (list of ({to_do} | {groceries}) | [{list}] list | {groceries}
      | {to_do}) | <naming_a_list> | ((add | make | create) [a] [new] | new) {task} [to])
      <some> [[that] i need [to]] {item:phrase} [added | too | as well]
    - "(<need> | <out_of> | add | buy | <this_list>) <some> {ware:wares} [<at_the_shop> | too]"
    # "Add" is often misheard.
    - "(and | at) <some> {item:several} to <this_list> | <this_list> (and | at) {ware:wares}"
    - "(and | at) to <this_list> <some> {item:phrase}"
    - >-
      [and | at | get | <need> | <i_want> | <out_of>] <some> {ware}
      ([<and_so> <add> [<it>] | (should | can | needs to | need to) (go | be)] <onto> | for)
      <the_list>
    - >-
      ((i | we) (need | have) to buy <some> {item:several} | <we_are_out_of> <some> {item:couple})
      <at_the_shop>
    # With no list or shop named, "out of patience" asks for nothing, so it must be a known ware.
    - "(i | we) have to buy <some> {ware:wares}"
  note:
    - "<add> ([this] <in_my_notes> [that] {text} | {text} <in_my_notes>)"
    - "(<a_note> | for my notes) [that says | that | this | saying | to say | of | to] {text}"
    - "{text:fact} <and_so> ((write | note | jot) (that | it) down | make a note [of (that | it)])"

  recall:
    - >-
      [<tell>] (what [things | else] | everything) ([did | have] i <told_you> | [do] you remember
      | have you (remembered | got saved) | are you remembering) [earlier | <at_present>]
    - "what do you (remember | recall) [about] {text}"
    - "[what] do you (remember | recall | know) about (my | our) {text}"
    - "i told you the {text} what (was | is) it"
    - "i (forgot | can't remember) my {text} what (was | is) it"
    - >-
      (what (did | have) i (say | tell you | told you | <told_you>)
      | did i (say | tell you) anything) about {text}
    - "do you (remember | recall) (my | our | what i (said | told you) about) {text}"
    - "recall {text} | search (your | my) memory for {text}"
  # These may as well be meant for Gemini, so they count only if a memory holds the answer.
  recall_if_known:
    - >-
      [<wondering>] {where} ([<be> | did i (say | put | leave)] {mine:our} | [did | have] {mine})
      {text}
    - "[<wondering>] <question> {text:about_me}"
    - >-
      [<wondering>] (what's | where's | when's | who's | <question> [<detail>] [<be>])
      ({mine:our} | the | that) {text} [again | (i | that i) (told | gave) you]
    - >-
      (when's | (when | (what | which) day) is | do you (remember | recall)
      | remind me (of | about)) {text}
    - "((tell | remind | give) me [of] | i (forgot | (can't | don't) remember)) {mine:our} {text}"
  remember:
    - "help me remember that {text}"
    - "(<keep_in_mind> | [here's] something to remember) [that] {text}"
    - "{text:fact} <and_so> <keep_in_mind> [that | it]"

numbers: {
  one: 1, two: 2, three: 3, four: 4, five: 5, six: 6, seven: 7, eight: 8, nine: 9, ten: 10,
  eleven: 11, twelve: 12, thirteen: 13, fourteen: 14, fifteen: 15, sixteen: 16, seventeen: 17,
  eighteen: 18, nineteen: 19, twenty: 20, thirty: 30, forty: 40, fifty: 50, sixty: 60,
  seventy: 70, eighty: 80, ninety: 90, hundred: 100, zero: 0,
  couple: 2, half: 0.5, halfway: 0.5, quarter: 0.25, three quarters: 0.75,
  first: 1, second: 2, third: 3, fourth: 4, fifth: 5, sixth: 6, seventh: 7, eighth: 8, ninth: 9,
  tenth: 10, eleventh: 11, twelfth: 12, thirteenth: 13, fourteenth: 14, fifteenth: 15,
  sixteenth: 16, seventeenth: 17, eighteenth: 18, nineteenth: 19, twentieth: 20, thirtieth: 30,
}

units: {
  second: 1, seconds: 1, sec: 1, secs: 1, minute: 60, minutes: 60, min: 60, mins: 60,
  hour: 3600, hours: 3600, hr: 3600, hrs: 3600, day: 86400, days: 86400,
  week: 604800, weeks: 604800,
}

# Other names for a list. The empty one is for "my list".
lists: {
  "": shopping, grocery: shopping, groceries: shopping, grocery shopping: shopping,
  food shopping: shopping, grocery store: shopping, supermarket: shopping,
  # "Do" is left when the "to" of "to-do" is taken for a word of its own.
  to do: to-do, do: to-do, todo: to-do, to dos: to-do, task: to-do, tasks: to-do,
}

# When the sound leaves a doubt, these are preferred for their slots. Any other words still work.
likely:
  list: "<known_list>"
  name: "<known_name>"
  short_name: "<known_name>"
  item: "<ware> [[<ware>] and <ware>] | <luggage> | <chore>"
  one_item: "<ware>"
  luggage: >-
    passport | passports | tickets | wallet | keys | [phone | laptop] charger | adapter | laptop
    | headphones | camera | sunglasses | umbrella | towel | towels | socks | shoes | slippers
    | [walking | hiking] boots | [rain] jacket | raincoat | hat | gloves | scarf | swimsuit
    | pyjamas | pajamas | tent | sleeping (bag | bags) | torch | flashlight | balloons
  chore: >-
    (call | ring | email
    | text) ([the | my] (dentist | doctor | plumber | bank | vet | landlord) | mum | mom | dad)
    | pay [the] (rent | bills | [gas | water | electric | electricity | phone] bill)
    | (clean | tidy | vacuum) the (kitchen | bathroom | fridge | oven | garage | house | windows)
    | book (a haircut | flights | the dentist) | renew [my] (passport | insurance) | wash the car
    | mow the lawn | water the plants | walk the dog | take out the (trash | bins | recycling)
    | [do [the]] (laundry | dishes | taxes) | pick up [the] (dry cleaning | prescription)
    | return [the] library books | change the sheets
  hour: "<digits> | <ones> | ten | eleven | twelve"
  level: "<ones> | 1 | 2 | 3 | 4 | 5 | 6 | 7 | 8 | 9 | <round> | [a | one] hundred | 100 | half"
  round: >-
    ten | fifteen | <tens> [five]
    | 10 | 15 | 20 | 25 | 30 | 35 | 40 | 45 | 50 | 55 | 60 | 65 | 70 | 75 | 80 | 85 | 90 | 95
