package offline

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/reachylink/reachy-link/protocol/skill"
)

// The actions that more than one rule speaks of.
const (
	moveHead     = "move_head"
	moveAntennas = "move_antennas"
	playEmotion  = "play_emotion"
	dance        = "dance"
	capture      = "capture_image"
	setVolume    = "set_volume"
)

// A rule reads the clauses that its pattern matches whole, given the pattern's groups.
type rule struct {
	pattern *regexp.Regexp
	read    reader
}

type reader func(groups []string, tools skill.Set) (step, bool)

func on(pattern string, read reader) rule {
	return rule{regexp.MustCompile("^(?:" + pattern + ")$"), read}
}

func always(s step) reader { return func([]string, skill.Set) (step, bool) { return s, true } }

const (
	your    = `(?:(?:your|the|both|both your) )?`
	antenna = `(?:antenn?a[es]?|ears?)`
	volume  = your + `(?:volume|sound)`
	percent = `([+-]?\d+)(?: percent)?`
)

// The first rule that reads a clause wins.
var rules = []rule{
	on(`(?:(?:look|face|turn|go)(?: back)?(?: to)?(?: the)? )?(?:straight(?: ahead)?|ahead|forwards?|front|cent(?:er|re)|middle)|look at me|`+
		`(?:reset|cent(?:er|re)|straighten)(?: `+your+`head)?`, always(step{action: moveHead, words: "I'm looking straight ahead."})),
	on(`stop(?: moving| dancing| it| that)?|freeze|(?:hold|keep|stay) still`, always(step{action: "stop_moving", words: "I've stopped."})),
	on(`(?:follow|watch|track|keep looking at) (?:me|my face|faces)`,
		always(step{action: "follow_faces", args: args{"enabled": true}, words: "I'll follow your face."})),
	on(`stop (?:following|watching|tracking|looking at)(?: me| my face| faces)?`,
		always(step{action: "follow_faces", args: args{"enabled": false}, words: "I've stopped following faces."})),
	on(`(?:go to )?sleep|good ?night|lie down`, always(step{action: "sleep", words: "Good night."})),
	on(`wake(?: up)?|get up`, always(step{action: "wake", emotion: "happy", words: "I'm awake."})),
	on(`(?:turn|rotate) `+your+`body (?:to )?(?:the )?(left|right|front|back|around)|turn (around)`, turnBody),
	on(`(?:(?:turn|move|point|rotate) `+your+`head|look|glance|face|turn|head) (.+)`, look),
	on(`(?:tilt|lean|cock|roll)(?: `+your+`head)?( .+)?`, tilt),
	on(`(raise|lift|lower|bow) `+your+`head`, func(g []string, tools skill.Set) (step, bool) { return look([]string{way[g[0]]}, tools) }),

	on(`(?:wiggle|wave|shake|move|flap) `+your+antenna+`|wave(?: hello| at me)?`, always(danced("wiggle"))),
	on(`(raise|lift|lower|drop|spread|reset) `+your+`(?:(left|right) )?`+antenna, func(g []string, tools skill.Set) (step, bool) {
		return antennas([]string{g[1], way[g[0]]}, tools)
	}),
	on(`(?:(?:move|put|set|point) )?`+your+`(?:(left|right) )?`+antenna+` (?:to )?(up|down|out|in|[+-]?[\d.]+)(?: degrees?)?`, antennas),

	on(`nod(?: `+your+`head| yes)?|say yes`, always(danced("nod"))),
	on(`shake `+your+`head`, always(step{action: playEmotion, args: args{"emotion": "disagreeing"}, words: "I shook my head."})),
	on(`(?:(?:do|show me|give me) )?(?:a |another |your )?(?:little )?dance(?: a (?:bit|little))?|start dancing|boogie`, anyDance),
	on(`(?:be|act|look|feel|get|seem|show(?: me)?|play|express|emotion)(?: that)?(?: you're| you are)?(?: very| really| so)? (.+?)(?: face| emotion)?`, feel),
	on(`(?:(?:dance|do|play|perform) )?(?:the |a |your |like a )?(.+?)(?: dance)?`, namedDance),
	on(`(?:make an? )?(.+?)(?: face)?`, feel),

	on(`what (?:do|can) you see|(?:tell me )?what you see|what(?:'s| is) in front of you|what are you looking at|(?:do you )?see (?:me|anything)|`+
		`(?:(?:take|snap|capture) )?(?:an? )?(?:picture|photo|image|snapshot|pic)(?: of .+)?`, always(step{action: capture, emotion: "curious", report: pictured})),

	on(`(?:(?:set|change|put|turn) )?`+volume+`(?: up| down)? (?:to|at) `+percent+`|(?:set )?`+volume+` `+percent, func(g []string, _ skill.Set) (step, bool) {
		return volumed(g[0] + g[1]), true
	}),
	on(`(?:turn )?(?:`+volume+`|it) (up|down)(?: (?:by )?(\d+))?|(?:turn )?(up|down|raise|increase|lower|decrease|reduce) `+volume+`(?: by (\d+))?|`+
		`(?:speak |talk |be )?(?:a (?:bit|little) )?(louder|quieter|softer)|speak (up)`, nudgeVolume),
	on(`(?:max|maximum|full) volume|volume max`, always(volumed("100"))),

	on(`(?:be |keep )?(?:quiet|silent)|silence|shush|hush|shut up|mute(?: yourself)?|stop (?:talking|speaking|(?:the )?conversation)`,
		always(step{action: "stop_conversation", words: `I'll be quiet until you say "resume".`})),
	on(`resume(?: (?:the )?conversation| talking)?|unmute(?: yourself)?|(?:you can |start )?(?:speak|talk)(?:ing)?`,
		always(step{action: "resume_conversation", emotion: "happy", words: "I'm speaking again."})),
	on(`(?:(?:what(?:'s| is)|report|show) )?`+your+`status|how are you(?: doing| feeling| today)?|are you (?:ok|okay|all right|alright)|where are you looking`,
		always(step{action: "status", report: reported})),

	on(`(?:hello|hi|hey|howdy|greetings|good (?:morning|afternoon|evening))(?: there)?|say (?:hello|hi)`, always(say("happy", "Hello!"))),
	on(`thanks?(?: you)?(?: very much| a lot)?|good job|well done`, always(say("happy", "You're welcome."))),
	on(`(?:good ?)?bye|see you`, always(say("happy", "Goodbye!"))),
	on(`help(?: me)?|commands|what (?:else )?(?:can|do) you do|(?:who|what) are you|what(?:'s| is) your name|are you (?:an? )?(?:ai|llm|language model|chatgpt|real)`,
		func(_ []string, tools skill.Set) (step, bool) {
			return say("happy", "I'm Reachy. "+notAModel+" "+examples(tools)), true
		}),
	on(`(?:what|which|list)(?: the| your)? (dance|emotion)s(?: do you (?:know|have)| can you (?:do|show))?`, list),
}

// way is the direction that a word implies.
var way = map[string]string{
	"raise": "up", "lift": "up", "reset": "up", "increase": "up", "louder": "up", "up": "up", "spread": "out",
	"lower": "down", "bow": "down", "drop": "down", "decrease": "down", "reduce": "down", "quieter": "down", "softer": "down", "down": "down",
}

// A direction is an axis of a tool, with the signed angle of an ordinary move along it.
type direction struct {
	axis    string
	degrees float64
}

var (
	lookDirections = map[string]direction{"left": {"yaw", 30}, "right": {"yaw", -30}, "up": {"pitch", -20}, "down": {"pitch", 20}}
	tiltDirections = map[string]direction{"left": {"roll", -15}, "right": {"roll", 15}, "up": {"pitch", -20}, "down": {"pitch", 20}}
	padding        = strings.Fields("to the your a by at of side degree degrees deg all over back")
)

// aim reads phrases such as "a bit to the left" and "up 10 degrees" into a
// call, and returns the directions that it found.
func aim(phrase, action string, directions map[string]direction, tools skill.Set) (s step, names string, ok bool) {
	s = step{action: action, args: args{}}
	var found []string
	var asked []float64
	scale, fully := 1.0, false
	for word := range strings.FieldsSeq(phrase) {
		word = strings.TrimSuffix(strings.TrimSuffix(word, "wards"), "ward")
		degrees, err := strconv.ParseUint(word, 10, 16)
		switch {
		case directions[word].axis != "":
			found = append(found, word)
		case err == nil:
			asked = append(asked, float64(degrees))
		case word == "bit" || word == "little" || word == "slightly":
			scale = 0.5
		case word == "way" || word == "far" || word == "fully":
			fully = true
		case word == "slowly":
			s.args["duration"] = 3
		case !slices.Contains(padding, word):
			return s, "", false
		}
	}
	if len(found) == 0 || len(asked) > 0 && len(asked) != len(found) {
		return s, "", false
	}
	for i, name := range found {
		d := directions[name]
		if s.args[d.axis] != nil {
			return s, "", false
		}
		angle := d.degrees * scale
		switch limits := param(tools, action, d.axis).Range; {
		case asked != nil:
			angle = asked[i] * float64(cmp.Compare(angle, 0))
		case fully && limits != nil && angle < 0:
			angle = limits.Min
		case fully && limits != nil:
			angle = limits.Max
		}
		s.args[d.axis] = angle
	}
	return s, strings.Join(found, " and "), true
}

func look(groups []string, tools skill.Set) (step, bool) {
	s, names, ok := aim(groups[0], moveHead, lookDirections, tools)
	s.words = "I looked " + names + "."
	return s, ok
}

func tilt(groups []string, tools skill.Set) (step, bool) {
	s, names, ok := aim(cmp.Or(groups[0], "right"), moveHead, tiltDirections, tools)
	s.words = "I tilted my head " + names + "."
	return s, ok
}

func antennas(groups []string, _ skill.Set) (step, bool) {
	side, where := groups[0], groups[1]
	degrees, named := map[string]float64{"up": 0, "out": 80, "down": 150, "in": -25}[where]
	if !named {
		var err error
		if degrees, err = strconv.ParseFloat(where, 64); err != nil {
			return step{}, false
		}
		where = "to " + where + " degrees"
	}
	if side == "" {
		return step{action: moveAntennas, args: args{"left": degrees, "right": degrees}, words: "I moved my antennas " + where + "."}, true
	}
	return step{action: moveAntennas, args: args{side: degrees}, words: "I moved my " + side + " antenna " + where + "."}, true
}

func turnBody(groups []string, _ skill.Set) (step, bool) {
	where := groups[0] + groups[1]
	yaw := map[string]float64{"left": 60, "right": -60, "around": 160}[where]
	return step{action: "turn_body", args: args{"yaw": yaw}, words: "I turned my body."}, true
}

// param returns a tool's parameter, or the zero value if there is none.
func param(tools skill.Set, action, name string) skill.Param {
	tool, _ := tools.Find(skill.Prefix + action)
	if i := slices.IndexFunc(tool.Params, func(p skill.Param) bool { return p.Name == name }); i >= 0 {
		return tool.Params[i]
	}
	return skill.Param{}
}

func dances(tools skill.Set) []string   { return param(tools, dance, "dance_name").Choices }
func emotions(tools skill.Set) []string { return param(tools, playEmotion, "emotion").Choices }

// choose returns the choice that is spoken as words, or "".
func choose(choices []string, words string) string {
	if i := slices.IndexFunc(choices, func(c string) bool { return strings.EqualFold(spoken(c), words) }); i >= 0 {
		return choices[i]
	}
	return ""
}

func danced(name string) step {
	return step{action: dance, args: args{"dance_name": name}, emotion: "happy", words: "That was my " + spoken(name) + " dance."}
}

func anyDance(_ []string, tools skill.Set) (step, bool) {
	// A nod or a glance would disappoint someone who asked for a dance.
	lively := slices.DeleteFunc(slices.Clone(dances(tools)), func(name string) bool { return name == "nod" || name == "curious_look" })
	if len(lively) == 0 {
		return danced("nod"), true
	}
	return danced(lively[rand.N(len(lively))]), true
}

func namedDance(groups []string, tools skill.Set) (step, bool) {
	name := choose(dances(tools), strings.Replace(groups[0], "look around", "curious look", 1))
	return danced(name), name != ""
}

var feelings = map[string]string{
	"smile": "happy", "glad": "happy", "cheerful": "happy", "happiness": "happy", "cheer up": "happy",
	"cry": "sad", "unhappy": "sad", "sadness": "sad", "mad": "angry", "anger": "angry",
	"scared": "fear", "afraid": "fear", "frightened": "fear", "shocked": "surprised", "surprise": "surprised",
	"think": "thinking", "thoughtful": "thinking", "puzzled": "confused", "giggle": "laugh", "listen": "listening",
	"agree": "agreeing", "disagree": "disagreeing", "calm": "neutral", "calm down": "neutral", "relax": "neutral",
}

func feel(groups []string, tools skill.Set) (step, bool) {
	name := cmp.Or(choose(emotions(tools), groups[0]), feelings[groups[0]])
	return step{action: playEmotion, args: args{"emotion": name}, words: "That was my " + spoken(name) + " face."}, name != ""
}

func volumed(level string) step {
	return step{action: setVolume, args: args{"level": level}, report: func(r result) string {
		if r.Volume == nil {
			return "I changed the volume."
		}
		return fmt.Sprintf("The volume is %.0f percent.", *r.Volume)
	}}
}

func nudgeVolume(g []string, _ skill.Set) (step, bool) {
	amount := cmp.Or(g[1], g[3], "10")
	if way[cmp.Or(g[0], g[2], g[4], g[5])] == "up" {
		return volumed("+" + amount), true
	}
	return volumed("-" + amount), true
}

func list(groups []string, tools skill.Set) (step, bool) {
	names := emotions(tools)
	if groups[0] == dance {
		names = dances(tools)
	}
	return say("happy", "I know "+cmp.Or(spoken(strings.Join(names, ", ")), "none")+"."), true
}
