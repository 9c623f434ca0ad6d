// Package complete finishes a command line from the grammar. The shells' scripts ask the binary each
// time, so they never go out of date.
package complete

import (
	"embed"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

//go:embed scripts
var scripts embed.FS

// Script returns what a shell must load.
func Script(shell string) (string, error) {
	script, err := scripts.ReadFile("scripts/ahub." + shell)
	return string(script), err
}

// Candidates returns what the last of words may become. With none, a shell offers files.
func Candidates(root *kong.Node, words []string) []string {
	if len(words) == 0 {
		return nil
	}
	at, partial := position{node: root}, words[len(words)-1]
	for _, word := range words[:len(words)-1] {
		if !at.advance(word) {
			return nil
		}
	}
	return slices.DeleteFunc(at.choices(partial), func(choice string) bool { return choice == "" || !strings.HasPrefix(choice, partial) })
}

// position is how far into the grammar some words have led.
type position struct {
	node      *kong.Node
	arguments int
	awaited   *kong.Flag // the flag whose value comes next
}

// advance reports whether the words after this one are still ahub's.
func (p *position) advance(word string) bool {
	child := slices.IndexFunc(p.node.Children, func(n *kong.Node) bool { return n.Name == word })
	switch {
	case word == "--":
		return false
	case p.awaited != nil:
		if word != "=" { // bash splits --flag=value in three
			p.awaited = nil
		}
	case strings.HasPrefix(word, "-"):
		for _, flag := range p.flags() {
			if word == "--"+flag.Name && !flag.IsBool() {
				p.awaited = flag
			}
		}
	case child >= 0 && word == "help": // its arguments are the commands
	case child >= 0:
		p.node = p.node.Children[child]
	default:
		p.arguments++
	}
	return true
}

func (p *position) flags() []*kong.Flag {
	flags := slices.Concat(p.node.AllFlags(true)...)
	if p.node.DefaultCmd != nil {
		flags = append(flags, p.node.DefaultCmd.Flags...)
	}
	return flags
}

func (p *position) choices(partial string) (choices []string) {
	switch {
	case p.awaited != nil:
		return p.awaited.EnumSlice()
	case strings.HasPrefix(partial, "-"):
		for _, flag := range p.flags() {
			choices = append(choices, "--"+flag.Name)
		}
	case p.arguments < len(p.node.Positional):
		return p.node.Positional[p.arguments].EnumSlice()
	case p.arguments == 0:
		for _, child := range p.node.Children {
			if !child.Hidden {
				choices = append(choices, child.Name)
			}
		}
	}
	return choices
}
