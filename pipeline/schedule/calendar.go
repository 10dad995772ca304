package schedule

import "time"

// star is the bit by which the cron library marks a field that was written as *.
const star = 1 << 63

// A Calendar matches the readings of a clock whose every field is among those listed.
// It matches any year if it lists none.
type Calendar struct {
	Second, Minute, Hour, Day, Month, Weekday, Year []int
}

// Calendars describes the firings to a scheduler that only matches the zone's clock. They match
// every firing, and besides those only moments for which [Timetable.Repeats] holds.
func (t *Timetable) Calendars() []Calendar {
	const everyDay, everyWeekday = 1<<32 - 2, 1<<7 - 1
	w := t.wall
	on := func(days, weekdays uint64) Calendar {
		return Calendar{members(w.Second), members(w.Minute), members(w.Hour), members(days), members(w.Month), members(weekdays), nil}
	}
	calendars := []Calendar{on(w.Dom, w.Dow)}
	// Cron takes either of the two kinds of day when both are restricted.
	if (w.Dom|w.Dow)&star == 0 {
		calendars = []Calendar{on(w.Dom, everyWeekday), on(everyDay, w.Dow)}
	}
	for change := t.First.Time; !change.IsZero() && change.Year() < lastYear; _, change = zoneBounds(change) {
		if t.skipsFiring(change) {
			calendars = append(calendars, only(change))
		}
	}
	return calendars
}

func only(moment time.Time) Calendar {
	return Calendar{
		Second: []int{moment.Second()}, Minute: []int{moment.Minute()}, Hour: []int{moment.Hour()},
		Day: []int{moment.Day()}, Month: []int{int(moment.Month())}, Weekday: []int{int(moment.Weekday())}, Year: []int{moment.Year()},
	}
}

func members(field uint64) (values []int) {
	for value := range 60 {
		if field>>value&1 == 1 {
			values = append(values, value)
		}
	}
	return values
}
