package hubtest

// Build builds the binary at path, for tests that go on in a process which cannot run the Go tool.
func Build(path string) error {
	Use(path)
	return Compile("ahub", path)
}

// Use names a binary that Build made. It takes the place of Main.
func Use(path string) { binary = path }
