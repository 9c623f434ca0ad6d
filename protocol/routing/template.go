package routing

// Template is a routing file that says what Default does.
const Template = `# Who is offered which task, and what counts as PII. The hub reads this file again when it changes.
# ` + "`ahub route explain --class implement TITLE`" + ` shows the effect.

[signals]
# A task whose text matches one of these is PII, and no cloud agent is shown it.
# They are RE2 expressions. Keep them in single quotes; start one with (?i) to ignore case.
pii_patterns = ['\b\d{6}-\d{7}\b']

[constraints]
pii = "local_only" # or "off"

# The classes are plan, implement, bulk_edit, test, review, summarize and triage.
# Without a list, any attached peer can get the task.
#
# [classes.implement]
# peers = ["codex", "claude"] # tried first, in this order
# escalate_to = ["claude"]    # who takes over after two rejections
#
# [classes.review]
# peers = ["claude"]          # also the first choice to review any other task
`
