package control

import (
	"bytes"
	"testing"

	"ahub/protocol/codec"
)

func FuzzARequestIsRefusedOrReadsBackAsItself(f *testing.F) {
	for op := range decoders {
		f.Add([]byte(`{"n":1,"op":"` + op + `","id":{"caller":"c","seq":1},"args":{"task":1,"peer":"ann","to":["bob"],"text":"hi","plan":{"paths":["a"]}}}`))
	}
	f.Fuzz(func(t *testing.T, line []byte) {
		var request Request
		if codec.Unmarshal(line, &request) != nil {
			return
		}
		command, refusal := request.Command()
		if refusal != nil {
			if refusal.Code != CodeMalformed {
				t.Fatalf("the refusal has the code %s", refusal.Code)
			}
			return
		}
		first, err := codec.Marshal(command)
		if err != nil {
			t.Fatal(err)
		}
		command, refusal = (&Request{Op: command.Op(), Args: first}).Command()
		if again, _ := codec.Marshal(command); refusal != nil || command.Op() != request.Op || !bytes.Equal(first, again) {
			t.Fatalf("%s read back as %s, %v", first, again, refusal)
		}
	})
}
