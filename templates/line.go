package templates

// Queued is the comment on a job that cannot start at once.
func Queued(ahead int) string { return github("").render("queued", ahead) }
