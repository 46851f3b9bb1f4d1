package templates

// VerificationText words the result of `fencepost manifest verify`.
func VerificationText(result any) string {
	return form{plain: true, rest: "`--json` shows the rest."}.render("verification text", result)
}
