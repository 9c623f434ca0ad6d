package sim

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"ahub/actors/engine"
	"ahub/protocol/config"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
	"ahub/protocol/spelling"
)

// MaxSteps bounds a scenario.
const MaxSteps = 10_000

// The other limits of a scenario file, far above what a seed draws.
const (
	maxPeers  = 32
	maxNumber = 1000
	maxCount  = MaxSteps * maxNumber
	maxTime   = 24 * time.Hour
)

var (
	lineEnds   = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	comparison = regexp.MustCompile(`[<>=!]+`)
)

// Parse reads a scenario file. Its errors name the line.
func Parse(name string, data []byte) (Scenario, error) {
	text, err := spelling.Text(name, data)
	if err != nil {
		return Scenario{}, err
	}
	p := parser{Scenario: Scenario{Setup: Setup{Seed: 1, Config: config.Default(), Snapshots: true}}}
	for i, line := range strings.Split(lineEnds.Replace(string(text)), "\n") {
		if err := p.line(strings.TrimSpace(line)); err != nil {
			return Scenario{}, fmt.Errorf("%s, line %d: %w", name, i+1, err)
		}
	}
	if len(p.Agents) == 0 {
		return Scenario{}, fmt.Errorf("%s has no peer; add a line like `peer alice claude`", name)
	}
	return p.Scenario, nil
}

type parser struct {
	Scenario
	configs []config.File
	now     time.Duration // of the last step
	seeded  bool
}

func (p *parser) line(line string) error {
	if comment, ok := strings.CutPrefix(line, "#"); ok && p.About == "" && len(p.Agents) == 0 {
		p.About = strings.TrimSpace(comment)
	}
	code, _, _ := strings.Cut(line, "#")
	w := &words{left: strings.Fields(code)}
	if len(w.left) == 0 {
		return nil
	}
	switch w.choose("a line's first word", "seed", "peer", "config", "world", "vary", "at", "expect") {
	case "config":
		return p.config(line[len(strings.Fields(line)[0]):])
	case "seed":
		p.seed(w)
	case "peer":
		p.peer(w)
	case "world":
		p.world(w)
	case "vary":
		for first := true; first || len(w.left) > 0; first = false {
			p.Vary = append(p.Vary, Part(w.choose("what varies", names(parts)...)))
		}
	case "at":
		p.step(w)
	case "expect":
		p.expectation(w)
	}
	if len(w.left) > 0 {
		w.failf("%q is too much; remove it", w.next())
	}
	return w.err
}

func (p *parser) seed(w *words) {
	var err error
	if p.Seed, err = strconv.ParseUint(w.next(), 10, 64); err != nil || p.seeded {
		w.failf("a scenario has one seed, as in `seed 42`; run more with --seeds")
	}
	p.seeded = true
}

func (p *parser) config(object string) error {
	if p.configs = append(p.configs, config.File{Name: "the config", Data: []byte(object)}); len(p.configs) > len(config.Keys()) {
		return errors.New("there are more config lines than keys; join them")
	}
	cfg, warnings, err := config.Parse(p.configs...)
	if len(warnings) > 0 {
		err = errors.New(strings.Replace(warnings[0], " is ignored;", ";", 1))
	}
	if err != nil {
		return errors.New(strings.TrimPrefix(err.Error(), "the config, line 1: "))
	}
	p.Config = cfg
	return nil
}

func (p *parser) peer(w *words) {
	cast := Cast{ID: envelope.PeerID(w.next()).Normal(), PaceMs: defaultPaceMs, Flakiness: 1}
	if err := cast.ID.Check(); err != nil {
		w.failf("%w", err)
	}
	if cast.ID.Reserved() || slices.Contains(p.peers(), string(cast.ID)) {
		w.failf("the name %s is taken; choose another", cast.ID)
	}
	if len(p.Agents) == maxPeers {
		w.failf("a scenario has at most %d peers; remove some", maxPeers)
	}
	cast.Kind = record.PeerKind(w.choose("the kind of peer", names(record.PeerKinds)...))
	options := append([]string{"pace=", "chattiness=", "flakiness=", "willing", "negotiates", "linked"}, lengthOptions[:]...)
	if cast.Kind == record.KindCodex {
		options = append(options, "headless")
	}
	for option := range w.options(options...) {
		switch option {
		case "headless":
			cast.Headless = true
		case "linked":
			cast.Linked = true
		case "willing":
			cast.Willing = true
		case "pace=":
			cast.PaceMs = int(w.duration(time.Millisecond, time.Minute).Milliseconds())
		case "chattiness=":
			cast.Chattiness = w.fraction(1)
		case "flakiness=":
			cast.Flakiness = w.fraction(maxNumber)
		case "negotiates":
			cast.Negotiates = true
		default:
			cast.Lengths.parse(option, w)
		}
	}
	p.Agents = append(p.Agents, cast)
}

func (p *parser) world(w *words) {
	for option := range w.options("mishaps=", "check-failures=", "crash-at=", "cockpits=", "condenser", "no-snapshots") {
		switch option {
		case "mishaps=":
			p.MishapRate = w.fraction(0.5)
		case "check-failures=":
			p.CheckFailures = w.fraction(0.5)
		case "crash-at=":
			p.CrashAt = w.number(maxCount)
		case "cockpits=":
			p.Cockpits = w.number(maxPeers)
		case "condenser":
			p.Condenser = true
		case "no-snapshots":
			p.Snapshots = false
		}
	}
}

func (p *parser) step(w *words) {
	at := w.duration(0, maxTime)
	if at < p.now {
		w.failf("%v is before the last step, at %v; put the steps in order", at, p.now)
	}
	if len(p.Steps) == MaxSteps {
		w.failf("a scenario has at most %d steps; split it", MaxSteps)
	}
	var ops []string
	for _, form := range Forms {
		ops = append(ops, string(form.Op))
	}
	step := Step{AfterMs: int((at - p.now).Milliseconds()), Op: Op(w.choose("the step", ops...))}
	form := step.Op.Form()
	for _, peer := range []*envelope.PeerID{&step.Peer, &step.Other}[:form.Peers] {
		*peer = envelope.PeerID(w.choose("a peer from the lines above", p.peers()...))
	}
	if len(form.Targets) > 0 {
		step.Target = w.choose("the target", form.Targets...)
	}
	if step.Op == OpBurst || step.Op == OpRestore {
		step.N = 1
	}
	for option := range w.options(form.options()...) {
		switch option {
		case "for=":
			step.For = w.duration(0, maxTime)
		case form.Number + "=":
			step.N = w.number(maxNumber)
		default:
			if step.Way != "" {
				w.failf("the step is both %s and %s; keep one", step.Way, option)
			}
			step.Way = option
		}
	}
	if step.Way == "crash" && step.Target == string(engine.FailHandler) {
		w.failf("%s cannot crash a simulated hub; use error, or commit/before", step.Target)
	}
	if step.For > drainLimit/2 && step.Op != OpClockJump {
		w.failf("the last phase cannot outwait %v; give at most %v", step.For, drainLimit/2)
	}
	p.Steps, p.now = append(p.Steps, step), at
}

func (p *parser) expectation(w *words) {
	w.left = strings.Fields(comparison.ReplaceAllString(strings.Join(w.left, " "), " $0 "))
	var kinds []string
	for _, c := range counters {
		kinds = append(kinds, c.kind)
	}
	if kind := w.choose("what to count", kinds...); w.err == nil {
		p.Expect = append(p.Expect, Expectation{
			Counter: kind, Name: w.choose("its name", counterOf(kind).names(&p.Scenario)...),
			Relation: w.choose("the comparison", relations...), Count: w.number(maxCount),
		})
	}
}

func (f Form) options() []string {
	options := slices.Clone(f.Ways)
	if f.Number != "" {
		options = append(options, f.Number+"=")
	}
	if f.Lasts {
		options = append(options, "for=")
	}
	return options
}

// Usage shows how the op is written.
func (f Form) Usage() string {
	parts := append([]string{string(f.Op)}, []string{"PEER", "PEER"}[:f.Peers]...)
	if len(f.Targets) > 0 {
		parts = append(parts, cmp.Or(map[Op]string{OpAssign: "PATH"}[f.Op], "NAME"))
	}
	if len(f.Ways) > 0 {
		parts = append(parts, "["+strings.Join(f.Ways, "|")+"]")
	}
	if f.Number != "" {
		parts = append(parts, "["+f.Number+"=N]")
	}
	if f.Lasts {
		parts = append(parts, "[for=TIME]")
	}
	return strings.Join(parts, " ")
}
