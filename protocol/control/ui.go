package control

// OpenUI has the hub serve HTTP, and asks for a way in. Only the console may.
type OpenUI struct {
	repeatable[UIAccess]
	Token bool `json:"token,omitzero"` // for a program, in place of a link
	Page  bool `json:"page,omitzero"`  // also a file that forwards a browser to the link
}

// Op implements Command.
func (OpenUI) Op() string { return "ui_open" }

// UIAccess is a token, or a link that works once.
type UIAccess struct {
	result
	Origin string `json:"origin"`
	Token  string `json:"token,omitzero"`
	URL    string `json:"url,omitzero"`
	Page   string `json:"page,omitzero"`
}

// RevokeUI ends every link, session and token. Only the console may.
type RevokeUI struct{ repeatable[Done] }

// Op implements Command.
func (RevokeUI) Op() string { return "ui_revoke" }
