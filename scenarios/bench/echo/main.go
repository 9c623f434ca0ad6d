// Command echo writes back each line that it reads: the least that a server on stdio can do.
package main

import (
	"bufio"
	"os"
)

func main() {
	for in := bufio.NewReader(os.Stdin); ; {
		line, err := in.ReadBytes('\n')
		if err != nil {
			return
		}
		_, _ = os.Stdout.Write(line)
	}
}
