package main

import "ahub/sim"

const cockpitPackage = "../protocol/cockpit/"

// cockpitMutants are the bugs of both halves of the cockpit protocol, and of dispatches.
var cockpitMutants = []mutant{
	{
		name: "cockpit/single-gap-ignored", breaks: sim.FoldEqualsBoard, file: cockpitPackage + "fold.go",
		bug:         "one lost frame asks for no snapshot",
		snippet:     "return gap > 0",
		replacement: "return gap > 1",
	},
	{
		name: "cockpit/old-socket-heard", breaks: sim.FoldEqualsBoard, file: cockpitPackage + "loop.go",
		bug:         "a late frame of an abandoned socket is folded",
		snippet:     "if link != c.Link || !c.open() {",
		replacement: "if !c.open() {",
	},
	{
		name: "cockpit/hello-synchronizes", breaks: sim.FoldEqualsBoard, file: cockpitPackage + "fold.go",
		bug:         "a retained board counts as synchronized before its snapshot has come",
		snippet:     "= true, frame.Generation, frame.Seq, true",
		replacement: "= true, frame.Generation, frame.Seq, false",
	},
	{
		name: "view/settled-doubt-stays", breaks: sim.FoldEqualsBoard, file: "view/mirror.go",
		bug:         "the mirror keeps a record that was deleted",
		snippet:     "if delete(kept, write.Key); write.Value == nil {",
		replacement: "if write.Value == nil {",
	},
	{
		name: "view/pii-title-shown", breaks: sim.PIIContained, file: "view/cockpit.go",
		bug:         "a PII task's title is only screened for patterns",
		snippet:     "	if !t.PII {\n		shown.Title",
		replacement: "	if t.Title != \"\" {\n		shown.Title",
	},
	{
		name: "board/dispatch-key-forgotten", breaks: sim.NoUnsafeReplay, file: "board/board.go",
		bug:         "a restart forgets which dispatches were admitted",
		snippet:     "dispatches: stored.Dispatches, ",
		replacement: "",
	},
}
