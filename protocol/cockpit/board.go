// Package cockpit is protocol 1 between a coordinator and its cockpits, from the client's side:
// the types, the frame reader, the fold, the connection loop and a ready client. It imports
// neither the server half nor any actor. docs/cockpit.md describes the wire.
package cockpit

import "time"

// Protocol is the version of the wire format.
const Protocol = 1

// Time is an ISO 8601 moment. Nothing checks one that is read.
type Time string

// At returns t as the protocol writes it.
func At(t time.Time) Time { return Time(t.UTC().Format("2006-01-02T15:04:05.000Z")) }

// Snapshot is a whole board. Each task and run is in it once.
type Snapshot struct {
	Protocol    int        `json:"protocol"`
	Generation  int        `json:"generation"` // binds nothing when it comes over HTTP
	GeneratedAt Time       `json:"generatedAt"`
	Complete    bool       `json:"complete"`
	Repo        Repo       `json:"repo"`
	Lifecycle   Lifecycle  `json:"lifecycle"`
	Tasks       []Task     `json:"tasks"`
	Runs        []Run      `json:"runs"`
	Anomalies   []Anomaly  `json:"anomalies"`
	Governance  Governance `json:"governance"`
	Notes       []string   `json:"notes"`
}

// Repo names a repository.
type Repo struct {
	Owner string `json:"owner"`
	Name  string `json:"name"`
}

// Lifecycle is the board's columns, in order.
type Lifecycle struct {
	Prefix string  `json:"prefix"`
	Phases []Phase `json:"phases"`
}

// Phase is one column.
type Phase struct {
	Label    string `json:"label"`
	Name     string `json:"name"`
	Terminal bool   `json:"terminal"`
	Queued   bool   `json:"queued"`
}

// Anomaly is something wrong with a task, or without Item with the whole board. Its kinds are open.
type Anomaly struct {
	Kind   string `json:"kind"`
	Item   *int   `json:"item"`
	Detail string `json:"detail"`
}

// ItemKind says what a Task is.
type ItemKind string

// The kinds of task.
const (
	Issue       ItemKind = "issue"
	PullRequest ItemKind = "pull-request"
)

// TaskState says whether a Task is finished.
type TaskState string

// The states of a task.
const (
	Open   TaskState = "open"
	Closed TaskState = "closed"
)

// Bucket is what a task counts as. The server decides it.
type Bucket string

// The buckets.
const (
	Shipped       Bucket = "shipped"
	InFlight      Bucket = "inFlight"
	Queued        Bucket = "queued"
	Blocked       Bucket = "blocked"
	Invisible     Bucket = "invisible"
	Abandoned     Bucket = "abandoned"
	UnknownBucket Bucket = "unknown"
)

// Task is one piece of work.
type Task struct {
	Number    int       `json:"number"`
	Title     string    `json:"title"`
	URL       string    `json:"url"`
	Kind      ItemKind  `json:"kind"`
	State     TaskState `json:"state"`
	Phase     *Phase    `json:"phase"`
	Bucket    Bucket    `json:"bucket"`
	Milestone *string   `json:"milestone"`
	Epic      *string   `json:"epic"`
	Lane      *string   `json:"lane"`
	Priority  *string   `json:"priority"`
	Type      *string   `json:"type"`
	Assignees []string  `json:"assignees"`
	CreatedAt Time      `json:"createdAt"`
	UpdatedAt Time      `json:"updatedAt"`
	IsEpic    bool      `json:"isEpic"`
	Draft     *bool     `json:"draft,omitzero"`
	Merged    *bool     `json:"merged,omitzero"`
	Closes    []int     `json:"closes,omitzero"`
}

// Progress is a count of tasks.
type Progress struct {
	Total   int
	Buckets map[Bucket]int
}

// Count counts tasks by the bucket that the server gave them. One that this package does not know is UnknownBucket.
func Count(tasks []Task) Progress {
	buckets := map[Bucket]int{Shipped: 0, InFlight: 0, Queued: 0, Blocked: 0, Invisible: 0, Abandoned: 0, UnknownBucket: 0}
	for _, task := range tasks {
		if _, known := buckets[task.Bucket]; !known {
			task.Bucket = UnknownBucket
		}
		buckets[task.Bucket]++
	}
	return Progress{Total: len(tasks), Buckets: buckets}
}
