package powercenter

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/secret"
	"github.com/riffle/riffle/internal/importer/emit"
)

// The limits of one workflow, with its worklets.
const (
	maxTasks        = 10_000
	maxWorkletDepth = 8
	// mostCommands is how many of those before a session are kept to be shown.
	mostCommands = 20
)

// A workflow is read into the order of its sessions. Its reasons say why they cannot simply run in that order.
type workflow struct {
	object
	assessment
	library *library
	jobs    []*job
	// steps names every task in link order, those that are never run too.
	steps []Step
	// ran holds the names of those that are enabled.
	ran           emit.Names
	parameterFile string
	// assigned gives the task that has set each variable so far, other than a session.
	assigned map[string]string
}

// Step is one task of a workflow.
type Step struct {
	Name string `json:"name"`
	Type string `json:"type"`
	// File is the task that a session has become.
	File string `json:"file,omitempty"`
	job  *job
}

func (l *library) readWorkflow(o object) *workflow {
	w := &workflow{object: o, library: l, ran: emit.Names{}, assigned: map[string]string{}}
	w.parameterFile = strings.TrimSpace(byName(o.all("ATTRIBUTE"))["parameter filename"].get("VALUE"))
	w.walk(o, []string{o.name()}, nil, nil, false)
	w.checkVariables()
	return w
}

// linkOrder returns the task instances that links reach from the start, each after
// those that lead to it, and the links that leave each.
func (w *workflow) linkOrder(container object) (
	order []*element, leaving map[*element][]*element, instances map[string]*element,
) {
	instances = byName(container.all("TASKINSTANCE"))
	leaving = map[*element][]*element{}
	for _, link := range container.all("WORKFLOWLINK") {
		from, to := instances[strings.ToLower(link.get("FROMTASK"))], instances[strings.ToLower(link.get("TOTASK"))]
		if from != nil && to != nil {
			leaving[from] = append(leaving[from], link)
		}
	}
	const open, done = 1, 2
	state := map[*element]int{}
	var visit func(e *element)
	visit = func(e *element) {
		if state[e] == open {
			w.refuse("the links of %s form a loop at %s", container.name(), e.name())
		}
		if state[e] != 0 {
			return
		}
		state[e] = open
		for _, link := range slices.Backward(leaving[e]) {
			visit(instances[strings.ToLower(link.get("TOTASK"))])
		}
		state[e] = done
		order = append(order, e)
	}
	for _, e := range container.all("TASKINSTANCE") {
		if e.is("TASKTYPE", "Start") {
			visit(e)
		}
	}
	for _, e := range container.all("TASKINSTANCE") {
		if state[e] == 0 {
			w.warn("no link leads to %s, so it never runs", e.name())
		}
	}
	slices.Reverse(order)
	return order, leaving, instances
}

// walk adds the tasks of a workflow or worklet. It is given the commands that come
// just before, and returns those at its end. isFollowed is set if a session comes after it.
func (w *workflow) walk(
	container object, place []string, outer map[string]*element, commands []string, isFollowed bool,
) (last []string) {
	if count := len(container.all("TASKINSTANCE")); len(w.steps)+count > maxTasks || len(place) > maxWorkletDepth {
		w.refuse("it has more than %d tasks, or worklets more than %d deep, which is the limit", maxTasks, maxWorkletDepth)
		return nil
	}
	if container.is("ISVALID", "NO") {
		w.refuse("%s is marked invalid", container.name())
	}
	w.library.spent += 64 * len(outer)
	variables := map[string]*element{}
	maps.Copy(variables, outer)
	isPredefined := func(e *element) bool { return !strings.HasPrefix(e.name(), "$$") }
	maps.Copy(variables, byName(slices.DeleteFunc(container.all("WORKFLOWVARIABLE"), isPredefined)))
	order, leaving, instances := w.linkOrder(container)
	leadsOn := map[*element]bool{} // whether a session may come after it
	runs := func(e *element) bool { return leadsOn[e] || e.is("TASKTYPE", "Session") || e.is("TASKTYPE", "Worklet") }
	next := func(link *element) *element { return instances[strings.ToLower(link.get("TOTASK"))] }
	for _, e := range slices.Backward(order) {
		leadsOn[e] = isFollowed || slices.ContainsFunc(leaving[e], func(link *element) bool { return runs(next(link)) })
	}
	own := map[string]map[string]*element{}
	for _, tag := range []string{"TASK", "SESSION", "WORKLET"} {
		own[tag] = byName(container.all(tag))
	}
	before := map[*element][]string{}
	for _, e := range order {
		kind, tag, pending := strings.ToLower(e.get("TASKTYPE")), "TASK", before[e]
		if kind == "session" || kind == "worklet" {
			tag = strings.ToUpper(kind)
		}
		name := cmp.Or(e.get("TASKNAME"), e.name())
		definition := object{own[tag][strings.ToLower(name)], container.folder}
		if definition.element == nil {
			definition = choose(w.library.find(container.folder, tag, name), "")
		}
		if !e.is("ISENABLED", "NO") {
			w.ran.Reserve(e.name())
		}
		switch {
		case !w.library.affords(definition.element):
			w.refuse("%s", tooExpanded)
		case kind == "start":
			pending = commands
		case e.is("ISENABLED", "NO"):
			w.steps = append(w.steps, Step{Name: e.name(), Type: "disabled " + kind})
		case definition.element == nil && tag != "TASK":
			w.refuse("the %s %s is in none of the exports given", kind, name)
		case kind == "session":
			j := &job{
				name: e.name(), session: definition, override: e, workflow: w.element,
				parameterFile: w.parameterFile, place: place, variables: variables, before: pending,
			}
			j.passed = maps.Clone(w.assigned)
			w.library.spent = w.library.spent + 64*len(w.assigned)
			w.jobs = append(w.jobs, j)
			w.steps = append(w.steps, Step{Name: j.name, Type: kind, job: j})
			pending = w.library.commandsOf(j, "post-session success")
		case kind == "worklet":
			if len(e.all("VALUEPAIR"))+len(e.all("SESSIONCOMPONENT")) > 0 {
				w.refuse("variables are passed to or from the worklet %s", e.name())
				w.noteAssignments(e, e)
			}
			w.steps = append(w.steps, Step{Name: e.name(), Type: kind})
			pending = w.walk(definition, append(slices.Clip(place), e.name()), variables, pending, leadsOn[e])
		default:
			pending = joined(pending, w.otherTask(e, definition.element, leadsOn[e]))
		}
		for _, link := range leaving[e] {
			before[next(link)] = joined(before[next(link)], pending)
			w.checkCondition(link, runs(next(link)))
		}
		if leaving[e] == nil {
			last = joined(last, pending)
		}
	}
	return last
}

func joined(commands, more []string) []string {
	commands = slices.Clip(commands)
	for _, command := range more {
		if len(commands) < mostCommands && !slices.Contains(commands, command) {
			commands = append(commands, command)
		}
	}
	return commands
}

// otherTask reports a task that is no session, and returns its shell commands.
func (w *workflow) otherTask(e, definition *element, leadsOn bool) (commands []string) {
	kind := strings.ToLower(e.get("TASKTYPE"))
	w.steps = append(w.steps, Step{Name: e.name(), Type: kind})
	if kind == "assignment" {
		w.noteAssignments(e, definition)
	}
	switch {
	case kind == "command":
		commands = shellCommands("command task "+e.name(), definition)
		for _, command := range commands {
			w.warn("never run: %s", command)
		}
	case kind == "email":
		w.warn("never run: e-mail task %s", e.name())
	case leadsOn || kind == "control":
		w.refuse("the %s task %s bears on which sessions run, or when, or with what values", kind, e.name())
	default:
		w.warn("never run: %s task %s", kind, e.name())
	}
	return commands
}

// noteAssignments records that a task sets the variables which an element lists.
func (w *workflow) noteAssignments(task, list *element) {
	for _, pair := range list.all("VALUEPAIR") {
		w.assigned[strings.ToLower(pair.name())] = task.name()
	}
}

func shellCommands(what string, task *element) (commands []string) {
	if task == nil {
		return []string{what + ", which is in none of the exports given"}
	}
	for _, pair := range task.all("VALUEPAIR") {
		commands = append(commands, what+": "+secret.MaskCommand(pair.get("VALUE")))
	}
	return commands
}

// commandsOf returns the shell commands of a session's components whose type begins so.
func (l *library) commandsOf(j *job, when string) (commands []string) {
	types, components := j.components()
	for _, kind := range types {
		e := components[kind]
		if strings.HasPrefix(kind, when) && strings.HasSuffix(kind, "command") {
			task := cmp.Or(e.first("TASK"), byName(j.session.all("TASK"))[strings.ToLower(e.get("REFOBJECTNAME"))],
				choose(l.find(j.session.folder, "TASK", e.get("REFOBJECTNAME")), "").element)
			commands = append(commands, shellCommands(kind+" of "+j.name, task)...)
		}
	}
	return commands
}

var hasSucceeded = pattern(`(?i)^[\s(]*\$(\w+)\.(?:PrevTask)?Status\s*=\s*SUCCEEDED[\s)]*$`)

// checkCondition accepts the one that a run keeps by itself: that the task before has succeeded.
func (w *workflow) checkCondition(link *element, leadsToSession bool) {
	condition := strings.TrimSpace(link.get("CONDITION"))
	isKept := !slices.ContainsFunc(conjunction().Split(condition, -1), func(part string) bool {
		match := hasSucceeded().FindStringSubmatch(part)
		return match == nil || !w.ran.Has(match[1])
	})
	if condition == "" || isKept {
		return
	}
	report := w.warn
	if leadsToSession {
		report = w.refuse
	}
	report("the link from %s to %s has the condition %s", link.get("FROMTASK"), link.get("TOTASK"), column.Quote(condition))
}

// checkVariables finds the values that one session leaves for another, or for the next run.
func (w *workflow) checkVariables() {
	setters, reported := map[string]string{}, map[string]bool{}
	for _, j := range w.jobs {
		for _, pair := range j.assignments("post-session") {
			if key := strings.ToLower(pair.name()); j.variables[key].is("ISPERSISTENT", "YES") {
				setters[key] = "the run before"
			}
		}
	}
	for _, j := range w.jobs {
		read := map[string]bool{}
		for _, pair := range j.assignments("pre-session") {
			read[strings.ToLower(pair.get("VALUE"))] = true
		}
		for _, layer := range j.layers() {
			collectWords(layer, read)
		}
		for _, key := range slices.Sorted(maps.Keys(read)) {
			if setter := setters[key]; setter != "" {
				j.passed[key] = setter
				if !reported[key] {
					w.refuse("the variable %s is passed from %s to %s", cmp.Or(j.variables[key].name(), key), setter, j.name)
				}
				reported[key] = true
			}
		}
		for _, pair := range j.assignments("post-session") {
			setters[strings.ToLower(pair.name())] = j.name
		}
	}
}

// collectWords adds the variables that a session's settings name, outside its commands and e-mails.
func collectWords(e *element, words map[string]bool) {
	if e == nil || e.tag == "SESSIONCOMPONENT" {
		return
	}
	for _, word := range dollarWord().FindAllString(e.get("VALUE"), -1) {
		words[strings.ToLower(word)] = true
	}
	for _, child := range e.children {
		collectWords(child, words)
	}
}
