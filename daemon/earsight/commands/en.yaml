# What the device understands by itself. docs/offline.md explains how to add to this.
#
#   (a | b) either   [a] optional   <rule> a rule   {slot} a rule, or else any words, handed on
#
# Case and punctuation do not count. The first command that fits the whole sentence wins.

rules:
  # Around every command. A turn may begin with the end of the wake word.
  before: "[<called>] [<filler>] [<filler>] [please] [<asking>] [please | just | kindly | quickly]"
  after: "[for me] [now | right now] [<tag>]"  # a closing {text} or {label} keeps these
  last: "[please]"
  tag: "thanks | thank you | (will | would | could | can) you | if you can"
  called: "[okay | ok | hey | hi] (nabu | naboo | jarvis | earsight) | boo | bu"
  filler: >-
    okay | ok | hey | oh | um | uh | so | and | now | right | alright | all right | actually | also
    | [i'm] sorry | yeah | well | wait | hang on | hold on | oops | whoops | excuse me
  asking: >-
    (can | could | would | will) you [possibly] | (i (want | need) | (i'd | i would) like) [you] to
    | (can | could) (i | we) | do you think you could | (would | do) you mind | go ahead and | let's | make sure to
  i_want: "i (need | want) | (i'd | i would) like | (can | could) i (have | get) | give me | get me"
  tell: >-
    tell me | telling me | let me (know | hear) | remind me [of] | do you [happen to] know | know
    | (can | could | may) i (have | get) | give me | check | hear | i wonder | any idea
  what_is: "what's | what is | what are"
  the: "the | my | our | a | an | that | this"
  have: "do (i | we) [still] have | have (i | we) [got] | (i | we) have | i've got"
  words: "<word> [<word>] [<word>] [<word>]"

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
  a_while: "for ([the next] {duration} | a (while | bit | moment) | now)"
  about: "about | around | exactly | another"

  hour: "<digits> | <ones> | <teens>"
  minute: "<digits> | (oh | o) <ones> | <teens> | <tens> [<ones>] | five | half | [a] quarter"
  to_the_hour: "to"
  am: "am | a m | [in the | this] morning"
  pm: "pm | p m | in the (afternoon | evening) | [this] (afternoon | evening) | {night}"
  night: "tonight | at night"
  noon: "noon | midday | mid day"
  midnight: "midnight"
  tomorrow: "tomorrow"
  day: "today | {tomorrow} [{am} | {pm}] | {pm}"
  clock: >-
    ({hour} [o'clock | {minute}] | {minute} (past | {to_the_hour}) {hour}) [{am} | {pm}]
    | {noon} | {midnight}
  moment: "[[for] <day>] (at | for) <clock> [[for] <day>]"
  waking: >-
    wake me [up] | get me up | [i need to] (wake up | be woken [up])
    | [<start>] [me] [<the>] [new] alarm [set | on | to (go off | ring | wake me [up])]

  timer: "timer | countdown | count down | alarm | reminder"
  timers: "timers | alarms | reminders"
  name: "<word> [<word>]"
  start: >-
    set [up] | sent | start | create | make | put [on] | begin | run | add | get | do | schedule
    | setting | starting | <i_want>
  remind: >-
    remind me | tell me | alert me | ping me | buzz me | nudge me | let me know
    | give me a (shout | nudge) | [<start>] [me] [a] reminder [for me]
  cancel: >-
    cancel | cancelled | stop | delete | remove | clear | kill | end | (turn | switch | shut) off
    | get rid of | scrap | drop | dismiss | forget [about] | never mind

  list: "<word> [<word>]"
  the_list: >-
    [<the> | mine] [{list}] list | [the | my] ({notes} | {groceries} | {to_do})
    | <the> list (of | for) ({to_do} | {groceries})
  notes: "notes"
  to_do: "to dos | todos | tasks | things to do"
  at_the_shop: "(at | from) the (shop | shops | [grocery] store | supermarket)"
  things: "everything | [all] [of] [the] (items | things | stuff | contents) | anything"
  add: "add | put | stick | write [down] | include | pop | throw | jot down | place | chuck | adding | putting"
  groceries: "groceries | shopping"
  ware: >-
    milk | (oat | soy | almond | coconut) milk | bread | rolls | bagels | tortillas | crackers
    | eggs | butter | margarine | cheese | cheddar | mozzarella | parmesan | yogurt
    | [ice | sour] cream | cream cheese | coffee [beans | filters] | tea [bags] | [brown] sugar
    | flour | yeast | baking (powder | soda) | vanilla | salt | [black] pepper | cinnamon | cumin
    | paprika | oregano | basil | parsley | mint | rice | pasta | spaghetti | noodles | lentils
    | chickpeas | cereal | granola | oats | oatmeal | jam | honey | [maple] syrup | peanut butter
    | [olive | vegetable] oil | vinegar | ketchup | mustard | mayonnaise
    | (soy | tomato | hot | pasta) sauce | salsa | hummus | pickles | olives | soup
    | [green | black | baked] beans | [frozen] peas | corn | nuts | almonds | walnuts | peanuts
    | raisins | chips | crisps | popcorn | biscuits | cookies | chocolate | candy | cake | pizza
    | apples | pears | bananas | oranges | lemons | limes | grapes | strawberries | blueberries
    | raspberries | cherries | peaches | plums | melon | watermelon | pineapple | mangoes | avocados
    | fruit | vegetables | tomatoes | [sweet] potatoes | onions | garlic | ginger | carrots | celery
    | peppers | cucumber | cucumbers | lettuce | spinach | kale | cabbage | broccoli | cauliflower
    | asparagus | zucchini | leeks | mushrooms | salad | chicken | turkey | [ground] beef | steak
    | lamb | pork | ham | bacon | sausages | fish | salmon | tuna | shrimp | tofu
    | [sparkling] water | [orange | apple] juice | lemonade | soda | beer | [red | white] wine | ice
    | [dish | hand] soap | shampoo | conditioner | deodorant | toothpaste | toothbrush | floss
    | razors | toilet (paper | roll) | paper towels | tissues | napkins | [laundry] detergent
    | bleach | sponges | (trash | bin | garbage) bags | foil | batteries | light bulbs | candles
    | matches | stamps | envelopes | tape | flowers | (cat | dog) food | cat litter | diapers
    | nappies | wipes | sunscreen | aspirin | vitamins | bandages | passport | tickets | wallet
    | keys | [phone] charger | headphones | sunglasses | umbrella | towel | towels | socks | shoes
    | boots | jacket | hat | gloves
  it: "it | this | that | these"
  print: >-
    text | label | sign | page | letter | menu | note | package | packet | box | bottle | document
    | writing | screen | receipt | paper | card | notice | poster | ticket | form | jar | tin | can
    | words | instructions | ingredients | (small | fine) print
  code: "[q r | qr | bar] code | barcode | q r | qr"
  volume: "[the | your | my] ([speaker] volume [level] | sound | voice | speaker | speakers)"
  turn: "turn | crank | bump | put | bring | turning"
  level: "<number>"
  percent: "percent | per cent | %"
  a_bit: "[just] a (bit | little [bit] | touch | notch | tad | lot) [more] | slightly | some | much"
  battery: "battery | charge | power | juice"
  again: "again | once more | one more time"
  said: "that | it | this | what you [just] said | (the | that | your) last (answer | thing | part | bit | one) [you said]"
  missed: "i ((didn't | did not | couldn't) [quite] (catch | hear | get | understand) | missed) (<said> | you)"
  weekday: >-
    monday | tuesday | wednesday | thursday | friday | saturday | sunday | weekend | week | month
    | every | daily | after tomorrow | january | february | march | april | june | july | august
    | september | october | november | december | th | st | nd | rd

commands:
  # These look or sound like a command below, but doing that one would be wrong.
  not_a_command:
    - "(<what_is> | who's | who is) <it> | what does <it> (do | mean) | hello | good (morning | night)"
    - "(don't | do not | never) (stop | turn it (up | down) | (set | cancel) <the> <timer>)"
    - "put <it> (up | down)"
    - "remind me [{text}] <weekday> [{text}] at <word> [{text}]"
    - "remind me at {text} <weekday> [{text}]"
    - "remember (when | how | if | whether | who | what | where | why | the time) {text}"
    - "(i | we) (need | have) to buy <things> [{text}] | (we're | we are) out of (time | luck | here | range | ideas)"
    - "(remember | note) (<it> | me) [<print> | place | one | for later]"
    - "(add | put | take | remove) <it> (to | on | off | from) <the_list>"

  stop:
    - "[no | you can] (stop | quit) [it | that | there | talking | speaking | reading | stop | doing that]"
    - "[no] cancel [that | it] | abort | [that's | that is] enough | that'll (do | be all) | leave it"
    - "(stop | silence) [the | that] (alarm | ringing | beeping)"
    - "[be] quiet | shut up | silence | hush | shush | never mind [that] | nevermind | forget [about] (it | that)"
    - "go [back] to sleep | goodbye | good bye | bye [bye | for now] | (that's | that is) (all | it | everything) [for now] | that will be all"
    - "(thanks | thank you) (bye | goodbye | that's (all | it | enough))"
    - "(we're | we are | i'm | i am) [all] (done | finished) | no (thanks | thank you) | nothing [else]"
  private:
    - "[go | be | stay] private [<a_while>] | (stop | pause | quit) (listening | watching | recording) [to (me | us)] [<a_while>]"
    - "[turn on | switch on | switch to | go [in] to | go into | enter | enable | start | activate] (private | privacy) [mode] [on] [<a_while>]"
    - "(turn | switch | put) (private | privacy) [mode] on [<a_while>]"
    - "(<i_want> | give us) [some | a (little | bit of)] privacy [<a_while>] | (don't | do not) listen [to (me | us)] [<a_while>]"
    - "(mute | (turn | switch) off) [the | your | my] (mic | microphone) [<a_while>] | <i_want> {duration} of privacy"
    - "(turn | switch) (the | your | my) (mic | microphone) off [<a_while>]"
  repeat:
    - "[<missed> [please] [<asking>] [please]] (repeat [<said> | yourself] [<again>] | (say | tell me) [<said>] <again>)"
    - "<missed> | <again> | come again | pardon [me] | i beg your pardon | run that by me again"
    - "what (did you [just] say | was (<said> | that you [just] said)) [again]"
  undo:
    - "[no] (undo | revert | reverse) [that | it | this | (the | my | that) last (one | thing | change | action | command | step) [(you | i) did] | what (you | i) [just] did]"
    - "[i | no] take (that | it) back | (scratch | strike) that | change (that | it) back"
    - "(that's (wrong | not right) | that was (wrong | a mistake) | i didn't mean that) undo [that | it]"

  cancel_timers:
    - "<cancel> [(all | both) [of]] [the | my] <timers> | <cancel> every <timer>"
  cancel_timer:
    - "[you can] <cancel> [<the>] [{duration} | {name}] <timer> | (turn | switch | shut) <the> [{name}] <timer> off"
    - "i (don't | do not) need <the> [{name}] <timer> [anymore | any more]"
    - "<cancel> [<the>] <timer> (for [the] | called | named) ({duration} | {name})"
  set_timer:
    - "[put | set] {duration} on (the | my | a) (timer | clock)"
    - "[<start>] [me] [<the> | another] [new | quick] <timer> [on | going | set | to go off] [for | of | to | in] [<about>] {duration} [from now] [(for [the | my] | called | named | to) {label}]"
    - "[<start>] [me] [<the> | another] {duration} [{name}] <timer> [on | going] [(for [the | my] | called | named) {label}]"
    - "<start> [me] (<the> | another) ({name} <timer> | <timer> (for [the | my] | called | named) {name}) (for | of) {duration}"
    - "(time [me] [for] | (count down | countdown | start (counting down | a countdown)) [from | for]) {duration}"
    - "(<remind> | wake me [up]) (in | after | for) [<about>] {duration} [time | from now] [(to | about | that) {label}]"
    - "<remind> (to | about | that) {label} in [<about>] {duration} [time] | in [<about>] {duration} remind me (to | about | that) {label}"
    - "(tell me | let me know) when {duration} (is | are | has | have) (up | passed | over | gone by) | (tell me | let me know) when it's been {duration}"
  set_reminder:
    - "{waking} <moment> | <start> [me] (a | an) <clock> alarm [[for] <day>]"
    - "<remind> <moment> [(to | about | that) {label}]"
    - "<remind> (to | about | that) {label} <moment> | <moment> remind me (to | about | that) {label}"
  timer_without_a_time:
    - "<start> [me] [a | an | the | my] [new] <timer>"
  timers:
    - "[<tell>] how (much [more] time | much longer | long | many (minutes | seconds)) [is | are | is there | <have>] (left | remaining | remains | to go) [(on | for) <the> [<name>] (<timer> | <timers>)]"
    - "how much longer [<have>] | how long (has | does) <the> [<name>] <timer> (got | have) [left | to go]"
    - "how (long | much (longer | time)) [is | <have>] (on | for | until | till | before) <the> [<name>] <timer> [goes off | rings | ends | is (done | up)]"
    - "how (long | much (longer | time)) [is | <have>] left (on | for) the <name>"
    - "[<what_is> | <tell>] [the] (time (left | remaining) | remaining time | left) [on <the> [<name>] <timer>]"
    - "(<tell> [on] | list | show [me] | read | <what_is> | how's | how (is | are) | where's) [all] <the> [<name>] (<timer> | <timers>) [doing | going | at] | list <timers>"
    - "(what | which | how many) <timers> (are [there] | <have>) [still | currently] [set | running | on | going]"
    - "(<have> | are there | is there | is | are) (any | <the>) [<name>] (<timer> | <timers>) [still] [set | running | on | going | done [yet]] | any <timers> [set | running | going] | (<timer> | <timers>) status"
    - "(when | what time) (does | will | is) <the> [<name>] <timer> (set for | going off | go off | ring | end | finish | [be] (done | up))"

  time:
    - "[<tell>] (what time is it | what time it is | [<what_is>] [the] [current | exact] time [is it] | what the time is) [currently | exactly | at the moment]"
    - "(do you have | have you got | got) the time | what time (do you have | have you got | do you make it) | how late is it | time check"
  date:
    - "[<tell>] ((what | which) (day | date | month) [of the (week | month)] (is it | it is | is | are we on | today is) | [<what_is>] [the | today's] [current | full] date | <what_is> the day [of the week]) [today]"
    - "<what_is> today | [<tell>] what (the | today's) date is [today]"
  battery:
    - "[<tell> | <what_is> | how's | how is] [the | my | your] battery [level | status | life | percentage | charge] [at | doing | like | looking [like] | holding up | check]"
    - "[<tell>] how much <battery> [life] [is | is there | <have> | do (you | (the | my) glasses) have | have you [got] | you have] [left | remaining] [(in | on) (the | my) (glasses | battery)]"
    - "(is (the | my | your) battery | are (you | (the | my) glasses)) ([running | getting] low | [fully] charged) | is (the | my | your) battery (okay | ok | full | dying)"
    - "do (i | you) need (charging | to charge [you | (the | my) glasses]) | (am i | are (you | we)) [running] low on <battery>"
    - "how (full | charged | low) (is (the | my | your) battery | are (you | (the | my) glasses)) | what (percent | percentage | level) is (the | my | your) battery [at | on]"
  status:
    - "[<tell> | <what_is>] [the | your | a] [system | device | current] status [report | check | update]"
    - "is (everything | it all) (working [okay | ok | properly] | okay | ok | alright | all right | fine) | is (anything | something) wrong | what's wrong"
    - "[are there | do you have] any (problems | issues | errors) | (are (you | we) | am i) [still] (online | offline | connected [to the internet] | working | okay | ok)"
    - "is there (a problem | anything wrong) | do (i | you | we) have (a connection | [a] signal | internet)"
  help:
    - "help | what [else] can (you (do | help [me] with) | i say | i ask [you]) [offline] | what commands (are there | do you know)"

  louder:
    - "[speak | talk | be | make (it | <volume>) | go] [<a_bit>] louder | speak up [<a_bit>]"
    - "([<turn>] <volume> up | <turn> (<it> | yourself) up | (<turn> up | increase | raise | boost) <volume> | more volume | turn up) [<a_bit>]"
    - "[it's | that's | you're | you are | <volume> is] [<a_bit> | way] too (quiet | soft | low) | i (can't | cannot | can (barely | hardly)) hear you"
  quieter:
    - "[speak | talk | be | make (it | <volume>) | go] [<a_bit>] (quieter | softer | more (quietly | softly)) | not so loud | keep (it | your voice) down"
    - "([<turn>] <volume> down | <turn> (<it> | yourself) down | (<turn> down | decrease | lower | reduce | drop) <volume> | less volume | turn down) [<a_bit>]"
    - "[it's | that's | you're | you are | <volume> is] [<a_bit> | way] too loud"
  full_volume:
    - "(full | max | maximum) volume | [set | <turn>] (<volume> | it) [up] [to | on] [the] (full | max | maximum) [volume]"
    - "<turn> (<volume> | it) (all the way up | up all the way) | as loud as (you can | it goes | possible)"
  set_volume:
    - "[set | change | make | <turn> [up | down] | raise | increase | lower | decrease | reduce | <i_want>] <volume> [up | down | set] [to | at] [level] {level} [{percent}]"
    - "<turn> it (up | down) to {level} [{percent}] | {level} {percent} volume"

  read:
    - "(read | reading) (<it> | (<the> | these) <print>) [out] [loud | aloud] [to me | in front of me] [out loud] | read (me | out) (<it> | <the> <print>) | read the <print> on (<it> | <the> <print>)"
    - "read (this | that) list [to me]"
    - "(what does | what do) (<it> | <the> <print>) say [here | there | on (<it> | <the> <print>)] | (<tell> | read [me | out]) what (<it> | <the> <print>) says [here]"
    - "[<tell> | read [me]] <what_is> (written | printed) (here | there | on (<it> | <the> <print>)) | read what's in front of me"
  scan:
    - "scan [<it> | [<the>] <code> | <the> (product | item | <print>)] | (read | check | decode) [me] [<the>] <code>"
    - "(scan | read) <the> <code> (here | on (<it> | <the> <print>))"
    - "<what_is> [in | on] <the> <code> | what does <the> <code> say | where does <the> <code> (go | lead | point)"

  lists:
    - "(what | which) lists (<have> | are there) | (<what_is> | list | show [me] | read [me] | tell me) [all] my lists"
  clear_list:
    - "(clear | empty | wipe | reset) [out] [the whole | my whole | all] <the_list> [out | clean]"
    - "(erase | delete) [all] (<the> [{list}] list | [the | my] {notes})"
    - "(remove | delete | clear | take | erase | get rid of) (everything | all [the] items) (from | off [of] | on | in) <the_list>"
  read_list:
    - "(read | reading | show | list | open | <tell> | (go | run) (through | over)) [me] [out | back] [<things> (on | in)] <the_list> [back | out [loud] | aloud] [to me] [again]"
    - "[<tell> | read [me] | show me] (<what_is> [<things>] | what [else | items | things] (<have> | is | are | [did] i put) | (is there | <have>) anything) [still | left] (on | in) <the_list> [today | so far | again]"
    - "(is | are | is there | <have> | did i (put | add)) <words> [already] (on | to) <the_list> [already | yet] | how many (items | things) are on <the_list>"
    - "what are <the_list> | (what | <have> any) {notes} [<have>] | what {groceries} do (i | we) need"
    - "what [else] do (i | we) [still] ((need | have) to (buy | get) [<at_the_shop>] | need <at_the_shop>)"
  remove_from_list:
    - "[you can] (remove | delete | take | cross | scratch | strike | tick | check | drop | erase | get rid of) [off] [the] {item} (from | off [of] | out of) <the_list>"
    - "[you can] ((cross | tick | check) off [the] {item} [on <the_list>] | (cross | tick) [the] {item} off | cross out [the] {item})"
  add_to_list:
    - "<add> [some] [more] {item} [down] (to | on | onto | in | into) <the_list> [too | as well]"
    - "(and | at) {ware} to <the_list>"  # as "add" is often misheard
    - "(add to | put on) <the_list> {item} | (on | to | for) <the_list> add {item}"
    - "(i | we) need [some] [more] {ware} [on <the_list> | <at_the_shop>] | (add | buy) [some] [more] {ware}"
    - "(i | we) (need | have) to buy [some] [more] {item} [<at_the_shop>] | (i | we) need to (get | pick up) [some] [more] {ware}"
    - "((we're | we are) [all | almost | nearly | running] out of | (i | we | i've | we've) (ran | run) out of | (we're | we are) [running] low on) {item}"
    - "(i'm | i am) [all | almost | nearly | running] (out of | low on) {ware}"
  note:
    - "((take | make | add | write | create | save | leave) [me] [down] a [new | quick] note | (new | quick) note | note to (self | myself) | note [down]) [that | saying | that says] {text}"
    - "(write | jot | take | note) (this | that) down {text} | (write | jot) down [that] {text} | add to my notes [that] {text}"
  recall:
    - "(what do you | do you) (remember | recall | know) about (my | our) {text} | (what do you | do you) (remember | recall) [about | where i] {text}"
    - "(what did i (say | tell you | ask you to remember) | what have i told you | did i (say | tell you) anything) about {text} | recall {text} | search (your | my) memory for {text}"
  recall_if_known:
    - "[<tell>] where (did i | have i | i) {text} | (where's | where (is | are) | what's | what is | when's | when is | remind me (of | what)) (my | our) {text}"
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
    | chores | christmas | holiday | travel | movie | notes | book | hardware | pharmacy | camping
  name: >-
    pasta | egg | eggs | tea | coffee | rice | oven | pizza | bread | cake | chicken | potatoes
    | laundry | washing | kitchen | cooking | parking | nap | break | workout | meeting
  item: "<ware> [[<ware>] and <ware>]"
  hour: "<digits> | <ones> | ten | eleven | twelve"
  level: "<ones> | 1 | 2 | 3 | 4 | 5 | 6 | 7 | 8 | 9 | <round> | [a | one] hundred | 100"
  round: >-
    ten | fifteen | <tens> [five] | 10 | 15 | 20 | 25 | 30 | 35 | 40 | 45 | 50 | 55 | 60 | 65 | 70 | 75
    | 80 | 85 | 90 | 95
