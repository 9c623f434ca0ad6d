package record

// IntentStatus says what is known of an effect that must not repeat.
type IntentStatus string

// An intent starts pending and changes at most once.
const (
	IntentPending IntentStatus = "pending"
	IntentSent    IntentStatus = "sent"
	IntentUnsent  IntentStatus = "unsent"
	IntentUnknown IntentStatus = "unknown" // its run ended, or its record was settled, before a receipt was stored
)

// Intent is stored before an effect that must not repeat, and takes its receipt afterwards.
type Intent struct {
	Run    int          `json:"run"`
	Status IntentStatus `json:"status"`
}

// NewIntent returns the intent of an effect that this run is about to release.
func NewIntent(run int) Intent { return Intent{Run: run, Status: IntentPending} }

// Receive records the receipt of a pending intent. Any other intent stays as it is.
func (i *Intent) Receive(happened bool) {
	switch {
	case i.Status != IntentPending:
	case happened:
		i.Status = IntentSent
	default:
		i.Status = IntentUnsent
	}
}

// Forgo makes a pending intent unknown for good, once no receipt can reach it.
func (i *Intent) Forgo() {
	if i.Status == IntentPending {
		i.Status = IntentUnknown
	}
}

// Orphan makes an intent that an earlier run left pending unknown for good, and reports whether it did.
func (i *Intent) Orphan(run int) bool {
	if i.Status != IntentPending || i.Run == run {
		return false
	}
	i.Status = IntentUnknown
	return true
}
