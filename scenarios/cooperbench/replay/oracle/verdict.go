package oracle

// Kind names a way in which the hub can be wrong.
type Kind string

// The kinds of finding.
const (
	OverlapMissed  Kind = "overlap missed"
	ChangeUnshown  Kind = "change unshown"
	FalseCredit    Kind = "false credit"
	LostUnreported Kind = "lost edit unreported"
	FalseAlarm     Kind = "false alarm"
	TurnAfterDone  Kind = "turn after done"
)

// Kinds lists them all.
var Kinds = []Kind{OverlapMissed, ChangeUnshown, FalseCredit, LostUnreported, FalseAlarm, TurnAfterDone}

// Finding is one such error.
type Finding struct {
	Kind   Kind   `json:"kind"`
	Detail string `json:"detail"`
}

// Count names something that was checked, so that a lack of findings means something.
type Count string

// The counts.
const (
	OverlapsExpected   Count = "overlaps expected"
	ChangesShown       Count = "changes shown as a diff"
	ChangesNamed       Count = "changes named"
	ChangesRead        Count = "changes that the other read first"
	CreditsChecked     Count = "credits checked"
	UncreditedWrites   Count = "shell or mixed writes"
	LossesExpected     Count = "lost edits expected"
	LossesReported     Count = "lost edits reported"
	LossesUnwatched    Count = "lost edits beyond the limits"
	KnowingRemovals    Count = "removals that need no alarm"
	AlarmsChecked      Count = "alarms checked"
	ChatsSent          Count = "chats sent"
	ChatsHeld          Count = "chats held back"
	ReviewTurns        Count = "turns after done, for a review"
	OverlapTurns       Count = "turns after done, for chat or a notice"
	TurnsWithNoOverlap Count = "turns after done, for chat with no overlap"
)

// Counts lists them all.
var Counts = []Count{
	OverlapsExpected, ChangesShown, ChangesNamed, ChangesRead, CreditsChecked, UncreditedWrites, LossesExpected, LossesReported,
	LossesUnwatched, KnowingRemovals, AlarmsChecked, ChatsSent, ChatsHeld, ReviewTurns, OverlapTurns, TurnsWithNoOverlap,
}

// Verdict is what Judge makes of a play.
type Verdict struct {
	Findings []Finding
	Checked  map[Count]int
}
