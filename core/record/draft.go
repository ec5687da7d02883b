package record

import "github.com/sluice/sluice/core/internal/unchecked"

// draft is the one list of fields that steps may change in place.
type draft struct {
	allowed bool
	first   *Field
}

// AllowDrafts says whether the step that runs next gives up the objects that it passes to
// [Arena.Draft], and lets nothing else keep them. Any other step ends the draft.
func (a *Arena) AllowDrafts(allowed bool, _ unchecked.Promise) {
	if a.draft.allowed = allowed; !allowed {
		a.draft.first = nil
	}
}

// StartDraft makes a value that was just decoded the draft, if its fields are the last that the arena handed out.
func (a *Arena) StartDraft(decoded Value, _ unchecked.Promise) {
	if fields := decoded.Fields(); a.fields.endsIn(fields) {
		a.draft.first = &fields[0]
	}
}

// Draft returns a copy of fields that may be changed. Where drafts are allowed, consecutive steps share one copy.
func (a *Arena) Draft(fields []Field, _ unchecked.Promise) []Field {
	if len(fields) == 0 || &fields[0] == a.draft.first {
		return fields
	}
	if fields = a.CloneFields(fields, 0); a.draft.allowed {
		a.draft.first = &fields[0]
	}
	return fields
}

// Delete removes one of the fields of a draft, and takes back its room if it can.
func (a *Arena) Delete(draft []Field, i int, _ unchecked.Promise) []Field {
	if len(draft) > 1 && a.fields.endsIn(draft) { // the first one's address stands for the draft
		a.fields.used--
	}
	return append(draft[:i], draft[i+1:]...)
}
