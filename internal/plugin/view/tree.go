package view

import (
	"fmt"
	"slices"
	"strings"
)

// Status writes a summary, and a tree of revisions with the nodes on each.
func (s Style) Status(r Rollout) string {
	var out strings.Builder
	field := func(name string, c color, value string) {
		if value != "" {
			s.paragraph(&out, fmt.Sprintf("%-11s", name+":"), strings.Repeat(" ", 11), c, value)
		}
	}
	field("Name", plain, r.Name)
	field("Namespace", plain, r.Namespace)
	field("Set", plain, r.Set)
	field("Status", stateColors[r.State], string(r.State))
	field("Message", plain, r.Message)
	field("Nodes", plain, r.progress())
	field("Steering", yellow, r.steering())
	field("Notice", yellow, r.Notice)
	s.tree(&out, r)
	return out.String()
}

func (r Rollout) progress() string {
	if r.Total < 1 {
		return ""
	}
	const width = 12
	done := min(max(width*r.Updated/r.Total, 0), width)
	text := fmt.Sprintf("%s%s %d/%d updated", strings.Repeat("█", done), strings.Repeat("░", width-done), r.Updated, r.Total)
	if r.Ready != nil {
		text += fmt.Sprintf(", %d/%d ready", *r.Ready, r.Total)
	}
	return text
}

func (r Rollout) steering() string {
	var parts, held []string
	if r.Paused {
		parts = append(parts, "paused")
	}
	if r.Canary > 0 {
		parts = append(parts, fmt.Sprintf("canary of %d", r.Canary))
	}
	for _, node := range r.Nodes {
		if node.Held {
			held = append(held, node.Name)
		}
	}
	if len(held) > 0 {
		parts = append(parts, Few(held)+" held")
	}
	return strings.Join(parts, "; ")
}

func (s Style) tree(out *strings.Builder, r Rollout) {
	rows, under := make([][]cell, len(r.Nodes)), map[int32][]int{}
	for i, node := range r.Nodes {
		rows[i] = []cell{{text: node.Name}, {node.podText(), podColor(node.Pod)}, {text: node.marks()}}
		under[node.place()] = append(under[node.place()], i)
	}
	lines, revisions := s.align(rows), slices.Clone(r.Revisions)
	if len(under[0]) > 0 {
		revisions = append(revisions, Revision{})
	}
	if len(revisions) > 0 {
		out.WriteString("\n" + r.Name + "\n")
	}
	for i, revision := range revisions {
		branch, stem := twig(i, len(revisions))
		out.WriteString(branch + s.heading(revision, r.Latest) + "\n")
		nodes := under[revision.Number]
		if cause := revision.cause(); cause != "" {
			_, beside := twig(0, len(nodes)+1)
			s.paragraph(out, stem+beside, stem+beside, faint, cause)
		}
		for j, n := range nodes {
			branch, beside := twig(j, len(nodes))
			out.WriteString(stem + branch + lines[n] + "\n")
			indent, node := stem+beside+"  ", r.Nodes[n]
			for _, detail := range node.details() {
				s.paragraph(out, indent, indent, detail.color, detail.text)
			}
		}
	}
}

// twig returns what stands before the first line of item i of n, and before its other lines.
func twig(i, n int) (first, rest string) {
	if i == n-1 {
		return "└── ", "    "
	}
	return "├── ", "│   "
}

func (s Style) heading(revision Revision, latest int32) string {
	if revision.Number == 0 {
		return s.paint(bold, "no revision")
	}
	var notes []string
	if revision.Number == latest {
		notes = append(notes, "latest")
	}
	if revision.Outcome != "" && revision.Outcome != OutcomeUnfinished {
		notes = append(notes, s.paint(outcomeColors[revision.Outcome], string(revision.Outcome)))
	}
	if age := s.age(revision.Created); age != "" {
		notes = append(notes, age+" old")
	}
	heading := s.paint(bold, fmt.Sprintf("revision %d", revision.Number))
	if len(notes) > 0 {
		heading += " (" + strings.Join(notes, ", ") + ")"
	}
	return heading
}

func (r Revision) cause() string {
	if r.UndoTo != 0 {
		return fmt.Sprintf("undo to revision %d", r.UndoTo)
	}
	return r.Reason
}

func podColor(state string) color {
	switch state {
	case podReady:
		return green
	case podNotReady, podTerminating, podMissing, "ContainerCreating", "PodInitializing":
		return yellow
	}
	return red
}

func (n Node) podText() string {
	switch n.Restarts {
	case 0:
		return n.Pod
	case 1:
		return n.Pod + " (1 restart)"
	}
	return fmt.Sprintf("%s (%d restarts)", n.Pod, n.Restarts)
}

// details gives the node's problem and its wait, or only the one that includes the other.
func (n Node) details() []cell {
	problem, wait := cell{n.Problem, red}, cell{"waits: " + n.Wait, yellow}
	switch {
	case n.Problem == "" && n.Wait == "":
		return nil
	case strings.Contains(n.Problem, n.Wait):
		return []cell{problem}
	case strings.Contains(n.Wait, n.Problem):
		return []cell{wait}
	}
	return []cell{problem, wait}
}

// marks gives a number only with a revision other than the one that the node is listed under.
func (n Node) marks() string {
	var marks []string
	mark := func(name string, revision int32) {
		if revision != 0 && revision == n.place() {
			marks = append(marks, name)
		} else if revision != 0 {
			marks = append(marks, fmt.Sprintf("%s %d", name, revision))
		}
	}
	mark("active", n.Active)
	mark("target", n.Target)
	mark("last known good", n.LastKnownGood)
	if n.Held {
		marks = append(marks, "held")
	}
	if n.Request != "" {
		marks = append(marks, requestName(n.Request)+" requested")
	}
	return strings.Join(marks, ", ")
}

// Changes writes, for a log, what differs between two looks at a rollout. The state comes last.
func Changes(before, after Rollout) string {
	seen := map[string]bool{}
	for _, fact := range before.facts() {
		seen[fact] = true
	}
	if before.Notice != "" && after.Notice == "" { // only the state can show that it is over
		delete(seen, after.stateLine())
	}
	var out strings.Builder
	for _, fact := range after.facts() {
		if !seen[fact] {
			Style{}.paragraph(&out, "", "    ", plain, fact)
		}
	}
	return out.String()
}

func (r Rollout) facts() []string {
	var facts []string
	for _, node := range r.Nodes {
		place := "no revision"
		if node.place() != 0 {
			place = fmt.Sprintf("revision %d", node.place())
		}
		parts := slices.DeleteFunc([]string{place, node.podText(), node.marks()}, func(part string) bool { return part == "" })
		facts = append(facts, node.Name+": "+strings.Join(parts, ", "))
		for _, detail := range node.details() {
			facts = append(facts, node.Name+": "+detail.text)
		}
	}
	if r.Notice != "" {
		facts = append(facts, "Notice: "+r.Notice)
	}
	return append(facts, r.stateLine())
}

func (r Rollout) stateLine() string { return string(r.State) + ": " + r.Message }
