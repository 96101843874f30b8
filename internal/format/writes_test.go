package format

import (
	"runtime"
	"strings"
	"testing"

	"github.com/hostsfile/hostsfile/internal/patch"
)

func TestWritesCheckWhatTheyRelyOn(t *testing.T) {
	const foreign, free = "192.0.2.9 a-line-that-is-as-long-as-any-marker.example.test\n", freeText + "\n"
	begin, end := BeginPrefix+"a"+BeginSuffix+"\n", endPrefix+"a\n"
	block := Piece{Body: len(begin), Tail: len(begin + foreign)}
	for name, c := range map[string]struct {
		data  string
		write func(*planner)
	}{
		"free lines over an entry":        {foreign, func(p *planner) { p.writeFree(0, len(foreign)) }},
		"free lines behind half a line":   {"x", func(p *planner) { p.writeFree(1, minFree) }},
		"cutting an entry off":            {foreign, func(p *planner) { p.free = []Piece{{Stop: len(foreign)}}; p.cutFree() }},
		"marker over an entry":            {foreign, func(p *planner) { p.writeMarker(0, p.endMarker()) }},
		"marker over a short free line":   {free + free, func(p *planner) { p.writeMarker(0, p.beginMarker()) }},
		"erasing another's marker":        {endPrefix + "b\n", func(p *planner) { p.eraseMarker(0, len(end)) }},
		"erasing the line after a marker": {end + foreign, func(p *planner) { p.eraseMarker(0, len(end+foreign)) }},
		"marker too short to erase":       {end[:len(end)-1], func(p *planner) { p.eol = "\r\n"; p.eraseMarker(0, len(end)-1) }},
		"body with no End":                {begin + foreign + free, func(p *planner) { p.writeBody(block, []byte(strings.ToUpper(foreign))) }},
		"body that overruns":              {begin + foreign + end, func(p *planner) { p.writeBody(block, []byte(foreign+"\n")) }},
	} {
		t.Run(name, func(t *testing.T) {
			p := &planner{Script: patch.NewScript([]byte(c.data), 0), Change: trial{data: c.data, owner: "a"}.change()}
			defer func() {
				if broken, ok := recover().(planError); !ok || len(p.Steps) > 0 {
					t.Errorf("%v, after %d steps", broken, len(p.Steps))
				}
			}()
			c.write(p)
		})
	}
}

func TestBrokenPlanIsAnError(t *testing.T) {
	c := trial{data: endPrefix + "a\n", owner: "a"}.change()
	for _, disk := range []string{"192.0.2.9 not-what-was-surveyed.test\n", "x"} {
		if s, err := c.InPlace([]byte(disk)); err == nil || len(s.Steps) > 0 {
			t.Errorf("%q: %v, with %d steps", disk, err, len(s.Steps))
		}
	}
}

func TestOtherPanicsAreNotRecovered(t *testing.T) {
	c := trial{endPrefix + "a\n", "a", ""}.change()
	c.own[0].Start = -1
	defer func() {
		if _, ok := recover().(runtime.Error); !ok {
			t.Error("InPlace hid a run-time panic")
		}
	}()
	c.InPlace(c.data)
}
