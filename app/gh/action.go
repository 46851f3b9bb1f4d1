package gh

// Action is a button on a check run.
type Action struct{ Identifier, Label, Description string }
