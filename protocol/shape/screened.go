package shape

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Screened is a short text that shows no path, address, code or secret.
type Screened string

const screenedPattern = `[A-Za-z0-9][A-Za-z0-9 .,;:!?()'_-]{1,118}[A-Za-z0-9.,;:!?()'_-]`

// Rule implements Ruled.
func (Screened) Rule() Rule {
	return Rule{Pattern: screenedPattern, Valid: harmless, Means: "free of addresses, codes, long words and the names of secrets"}
}

// IsScreened reports whether text may be a Screened.
func IsScreened(text string) bool {
	return Allows(Screened(text))
}

// A search for substrings comes before each expression, since a tree holds thousands of such texts.
var (
	secretMarks = screen{
		{[]string{"secret", "password", "credential", "bearer", "github_pat_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_"}, nil},
		{[]string{"api"}, lazily(`api.?key`)},
		{[]string{"sk-"}, lazily(`\bsk-[a-z0-9]{12}`)},
	}
	codeWords = []string{"recovery", "backup", "verification", "one-time", "one time", "otp", "mfa", "2fa", "passcode", "pin"}
	telltales = screen{
		{[]string{"private", "token"}, nil},
		{codeWords, lazily(`\b(` + strings.Join(codeWords, "|") + `)\b`)},
		{[]string{"code ", "key "}, lazily(`\b(code|key) +[a-z0-9-]*\d`)},
	}
	dottedName = lazily(`[a-z0-9_-]\.[a-z0-9_-]`)
	longRun    = lazily(`\b[0-9a-f]{24,}\b|[a-z0-9_-]{32}`)
	digitCode  = lazily(`\b(\d{6,8}|\d{3}([ -]\d{3})+)\b`)
	groupCode  = lazily(`\b[A-Z0-9]{4}(-[A-Z0-9]{4})+\b`)
)

// screen matches a text in lower case that has one of a rule's substrings, and its expression if there is one.
type screen []struct {
	substrings []string
	expression func() *regexp.Regexp
}

func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

func (s screen) matches(lower string) bool {
	for _, rule := range s {
		if slices.ContainsFunc(rule.substrings, func(part string) bool { return strings.Contains(lower, part) }) &&
			(rule.expression == nil || rule.expression().MatchString(lower)) {
			return true
		}
	}
	return false
}

// HasSecretMark reports whether text names a secret, or begins like one.
func HasSecretMark(text string) bool { return secretMarks.matches(strings.ToLower(text)) }

func harmless(text string) bool {
	if text == "Used functions.exec" || text == "Used functions.update_plan" {
		return true
	}
	lower, longest := strings.ToLower(text), 0
	for word := range strings.SplitSeq(lower, " ") {
		longest = max(longest, len(word))
	}
	return !secretMarks.matches(lower) && !telltales.matches(lower) &&
		(!strings.Contains(strings.TrimSuffix(lower, "."), ".") || !dottedName().MatchString(lower)) &&
		(longest < 24 || !longRun().MatchString(lower)) &&
		(!strings.ContainsAny(lower, "0123456789") || !digitCode().MatchString(lower)) &&
		(!strings.Contains(text, "-") || !groupCode().MatchString(text))
}
