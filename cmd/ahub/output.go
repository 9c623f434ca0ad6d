package main

import (
	"fmt"
	"os"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"ahub/cmd/ahub/internal/console"
	"ahub/protocol/codec"
	"ahub/protocol/envelope"
)

// format is the flag of every command whose output a program may want.
type format struct {
	JSON bool `help:"Print JSON."`
}

// show prints value as JSON if that was asked for, and otherwise what text returns.
func show[T any](f format, value T, text func() string) error {
	if !f.JSON {
		return emit(text())
	}
	encoded, err := codec.Marshal(value)
	if err == nil {
		err = (*codec.Raw)(&encoded).Indent(jsontext.WithIndent("  "))
	}
	if err != nil {
		return err
	}
	return emit(console.JSON(encoded))
}

func emit(text string) error {
	_, err := os.Stdout.WriteString(text)
	return err
}

func warn(text string) { fmt.Fprint(os.Stderr, "ahub: warning: ", console.Hanging(text)) }

func now() envelope.Millis { return envelope.At(time.Now()) }
