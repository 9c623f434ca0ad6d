package msg

// Mark names a rare branch, so that a search of the simulator can show that it got there.
type Mark string

// The marks.
const (
	MarkRateLimited        Mark = "bus/rate-limited"
	MarkQueueFull          Mark = "bus/queue-full"
	MarkHopCap             Mark = "bus/hop-cap"
	MarkNeedsReview        Mark = "peer/needs-review"
	MarkGaveUp             Mark = "peer/gave-up"
	MarkWatchdogCancelled  Mark = "peer/watchdog-cancelled"
	MarkStaleDropped       Mark = "peer/stale-dropped"
	MarkNoSummary          Mark = "peer/no-summary"
	MarkNotEscalated       Mark = "task/not-escalated"
	MarkEditConflict       Mark = "board/edit-conflict"
	MarkConcurrentEdit     Mark = "board/concurrent-edit"
	MarkDispatchRepeated   Mark = "board/dispatch-repeated"
	MarkUndone             Mark = "turns/undone"
	MarkNoticeHeld         Mark = "cohort/notice-held"
	MarkHeldWentStale      Mark = "cohort/held-went-stale"
	MarkIntegrated         Mark = "cohort/integrated"
	MarkUnresolved         Mark = "cohort/unresolved"
	MarkCheckOutdated      Mark = "cohort/check-outdated"
	MarkRevisedDuringFence Mark = "cohort/revised-during-fence"
	MarkPathLost           Mark = "facts/path-lost"
	MarkLookFailed         Mark = "facts/look-failed"
	MarkEditLost           Mark = "facts/edit-lost"
	MarkEditRestored       Mark = "facts/edit-restored"
	MarkApprovalExpired    Mark = "approval/expired"
	MarkBudgetExhausted    Mark = "budget/exhausted"
	MarkUsageRepeated      Mark = "budget/usage-repeated"
	MarkCheckpointed       Mark = "budget/checkpointed"
	MarkCheckpointMissed   Mark = "budget/checkpoint-missed"
	MarkHandedOff          Mark = "budget/handed-off"
	MarkQuotaReset         Mark = "budget/quota-reset"
)

// Marks lists every mark.
var Marks = []Mark{
	MarkRateLimited, MarkQueueFull, MarkHopCap,
	MarkNeedsReview, MarkGaveUp, MarkWatchdogCancelled, MarkStaleDropped, MarkNoSummary,
	MarkNotEscalated, MarkEditConflict, MarkConcurrentEdit, MarkDispatchRepeated, MarkUndone,
	MarkNoticeHeld, MarkHeldWentStale, MarkIntegrated, MarkUnresolved, MarkCheckOutdated, MarkRevisedDuringFence,
	MarkPathLost, MarkLookFailed, MarkEditLost, MarkEditRestored,
	MarkApprovalExpired, MarkBudgetExhausted, MarkUsageRepeated, MarkCheckpointed, MarkCheckpointMissed, MarkHandedOff, MarkQuotaReset,
}
