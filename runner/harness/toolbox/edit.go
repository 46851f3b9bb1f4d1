package toolbox

import (
	"context"
	"fmt"
	"regexp"
	"strings"
)

const (
	linesAround   = 3
	maxShownLines = 40
	maxNamedLines = 10
)

func (b *Box) edit(ctx context.Context, args arguments) (string, error) {
	name, err := b.writable(ctx, args.Path)
	if err != nil {
		return "", err
	}
	content, err := b.load(ctx, name)
	if err != nil {
		return "", err
	}
	edited, places, err := replace(content, args.OldText, args.NewText, args.ReplaceAll)
	if err != nil {
		return "", err
	}
	if err := b.save(ctx, name, edited); err != nil {
		return "", err
	}
	if len(places) > 1 {
		return fmt.Sprintf("Replaced %d occurrences in %s.", len(places), name), nil
	}
	lines := around(edited, lineAt(content, places[0][0]), args.NewText)
	return fmt.Sprintf("Edited %s:\n%s", name, strings.Join(lines[:b.fitting(lines)], "\n")), nil
}

// replace returns the edited content and the spans of the original that it
// replaced. A model cannot see line endings, so either kind matches, and new
// lines end as most of the file's do.
func replace(content, oldText, newText string, all bool) (string, [][2]int, error) {
	oldText, newText = unixLines(oldText), unixLines(newText)
	switch oldText {
	case "":
		return "", nil, mistakef("old_text is empty. To make a whole file, use write.")
	case newText:
		return "", nil, mistakef("old_text and new_text are the same, so nothing would change.")
	}
	places := occurrences(content, oldText)
	switch {
	case len(places) == 0:
		return "", nil, mistakef("old_text is not in the file. %s", nearMiss(content, oldText))
	case len(places) > 1 && !all:
		var lines []int
		for _, place := range places[:min(len(places), maxNamedLines)] {
			lines = append(lines, lineAt(content, place[0]))
		}
		return "", nil, mistakef("old_text occurs %d times, at lines %v. Include more of the text around it, or set replace_all.", len(places), lines)
	case len(content)+len(places)*(len(newText)-len(oldText)) > maxFileBytes:
		return "", nil, mistakef("The file would grow past %d MiB.", maxFileBytes>>20)
	}

	if 2*strings.Count(content, "\r\n") > strings.Count(content, "\n") {
		newText = strings.ReplaceAll(newText, "\n", "\r\n")
	}
	var edited strings.Builder
	done := 0
	for _, place := range places {
		edited.WriteString(content[done:place[0]])
		edited.WriteString(newText)
		done = place[1]
	}
	edited.WriteString(content[done:])
	return edited.String(), places, nil
}

func unixLines(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// occurrences finds text, whose lines end in LF, in content, whose lines may end in CRLF.
func occurrences(content, text string) [][2]int {
	plain := unixLines(content)
	at, plainAt := 0, 0
	inContent := func(offset int) int {
		for ; plainAt < offset; plainAt++ {
			if strings.HasPrefix(content[at:], "\r\n") {
				at++
			}
			at++
		}
		return at
	}
	var places [][2]int
	for {
		i := strings.Index(plain[plainAt:], text)
		if i < 0 {
			return places
		}
		start := plainAt + i
		places = append(places, [2]int{inContent(start), inContent(start + len(text))})
	}
}

// nearMiss shows the writer the lines that it probably meant.
func nearMiss(content, oldText string) string {
	for _, guess := range []struct{ text, finding string }{
		{oldText, "It differs only in white space from these lines"},
		{firstLine(oldText), "Its first line is among these"},
	} {
		words := strings.Fields(guess.text)
		for i := range words {
			words[i] = regexp.QuoteMeta(words[i])
		}
		loose, err := regexp.Compile(strings.Join(words, `\s+`))
		if err != nil || len(words) == 0 {
			continue
		}
		if place := loose.FindStringIndex(content); place != nil {
			return guess.finding + "; copy them exactly:\n" + strings.Join(around(content, lineAt(content, place[0]), oldText), "\n")
		}
	}
	return "Read the file again and copy the text exactly, without the line numbers."
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return line
}

// around returns the numbered lines that text would take from line first on, and a few on each side.
func around(content string, first int, text string) []string {
	return numbered(content, first-linesAround, first+min(strings.Count(text, "\n"), maxShownLines)+linesAround)
}
