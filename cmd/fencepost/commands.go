package main

// commandLine is the grammar. The help, and completion in each shell, come from its tags.
type commandLine struct {
	Config  string      `placeholder:"FILE" help:"The operator's configuration. The default is fencepost/config.yaml in the XDG config folder."`
	JSON    bool        `help:"Print one JSON object on standard output, and progress on standard error."`
	Version versionFlag `help:"Print the version."`

	Demo       demoCommand       `cmd:"" group:"Start" help:"Show the whole flow against a stand-in for GitHub. Needs no account or key." example:"demo; demo --serve"`
	Doctor     doctorCommand     `cmd:"" group:"Start" help:"Check the sandbox, toolchains, keys and App, and where the check is required." example:"doctor --repo ."`
	Init       initCommand       `cmd:"" group:"Start" help:"Write a ready writ, the settings and an issue form into a repository." example:"init --writ feature"`
	Completion completionCommand `cmd:"" group:"Start" help:"Print the script that completes commands and flags in a shell." example:"completion bash > /etc/bash_completion.d/fencepost; completion fish > ~/.config/fish/completions/fencepost.fish"`

	Check       checkCommand       `cmd:"" group:"On this machine" help:"Give the verdict on a commit. Needs no configuration, key or server." example:"check --base main --head feature; check --base main --head feature --suite feature  # it brings its own tests"`
	Run         runCommand         `cmd:"" group:"On this machine" help:"Run a job on a local repository, and deliver it to a new branch." example:"run --statement task.md; run --statement task.md --from JOB --revise 'Accept an empty list too.'"`
	Writ        writCommand        `cmd:"" group:"On this machine" help:"Work with writs, which give a job its mandate, grants, bounds and proof."`
	Record      recordCommand      `cmd:"" group:"On this machine" help:"Show every round of a job." example:"record JOB"`
	Manifest    manifestCommand    `cmd:"" group:"On this machine" help:"Work with the signed manifest of a delivery."`
	Conformance conformanceCommand `cmd:"" group:"On this machine" help:"Put a holder through the four cases of the code writer's role." example:"conformance --holder local"`

	Setup   setupCommand   `cmd:"" group:"On GitHub" help:"Register the GitHub App, write the configuration, and test that webhooks arrive." example:"setup --url https://fencepost.example.com --org acme"`
	Serve   serveCommand   `cmd:"" group:"On GitHub" help:"Run the GitHub App." example:"serve --config /etc/fencepost/config.yaml"`
	Require requireCommand `cmd:"" group:"On GitHub" help:"Make the check required on a repository's default branch, with an admin's token." example:"require acme/widgets"`
	Jobs    jobsCommand    `cmd:"" group:"On GitHub" help:"List, cancel and retry the App's jobs."`
	Backup  backupCommand  `cmd:"" group:"On GitHub" help:"Copy the database to a new file, while the App runs." example:"backup fencepost-backup.db"`
	Restore restoreCommand `cmd:"" group:"On GitHub" help:"Fill a new database from a backup, or from a SQLite database to move it to PostgreSQL." example:"restore fencepost-backup.db"`
}
