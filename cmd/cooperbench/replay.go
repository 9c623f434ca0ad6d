package main

type replayCmd struct {
	hubFlag
}
