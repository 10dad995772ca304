package schedule

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sieveline/sieveline/stages"
)

func timetable(t *testing.T, settings Settings) *Timetable {
	t.Helper()
	made, err := New(settings)
	if err != nil {
		t.Fatal(err)
	}
	return made
}

// The zones change at 02:00, at midnight, by half an hour, and in the southern summer.
var zones = []string{"America/New_York", "Europe/Berlin", "America/Santiago", "Australia/Lord_Howe", "Asia/Kolkata", "UTC"}

func TestDailyScheduleFiresOnceADayAcrossClockChanges(t *testing.T) {
	for _, zone := range zones {
		for _, cron := range []string{"30 2 * * *", "0 2 * * *", "30 1 * * *", "45 1 * * *", "0 3 * * *", "@daily", "30 23 * * *"} {
			table := timetable(t, Settings{Cron: cron, Timezone: zone, Start: "2040-01-01", FirstTick: 7})
			f := table.First
			for day := range 730 {
				want := time.Date(2040, 1, 1+day, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
				if f.Time.Format(time.DateOnly) != want || f.Tick != uint64(7+day) {
					t.Fatalf("%s in %s: the firing of %s is %s", cron, zone, want, f)
				}
				f = table.Following(f)
			}
		}
	}
}

func TestFiringsAtClockChanges(t *testing.T) {
	for _, c := range []struct{ cron, start, want string }{
		{"30 2 * * *", "2025-03-08", "02:30 EST, 03:00 EDT, 02:30 EDT"},
		{"30 1 * * *", "2025-11-01", "01:30 EDT, 01:30 EDT, 01:30 EST"},
		{"*/30 1-3 * * *", "2025-03-09", "01:00 EST, 01:30 EST, 03:00 EDT, 03:30 EDT"},
		{"*/30 1-2 * * *", "2025-11-02", "01:00 EDT, 01:30 EDT, 02:00 EST"},
		{"30 * * * *", "2025-03-09 01:00", "01:30 EST, 03:30 EDT"},
		{"30 * * * *", "2025-11-02", "00:30 EDT, 01:30 EDT, 01:30 EST, 02:30 EST"},
	} {
		table := timetable(t, Settings{Cron: c.cron, Timezone: "America/New_York", Start: c.start})
		var got []string
		for f := table.First; len(got) <= strings.Count(c.want, ","); f = table.Following(f) {
			got = append(got, f.Time.Format("15:04 MST"))
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s from %s: got %v, want %s", c.cron, c.start, got, c.want)
		}
	}
}

var assorted = []string{"30 2 * * *", "15,45 0-3,23 * * *", "15 * * * *", "0 2 1,9 * sun", "30 1 * 3-11 0,6"}

func TestDueCountsAsFollowingDoes(t *testing.T) {
	for _, zone := range zones {
		for _, cron := range assorted {
			table := timetable(t, Settings{Cron: cron, Timezone: zone, Start: "2025-02-20 02:20"})
			if _, ok := table.Due(table.First.Time.Add(-time.Second)); ok {
				t.Errorf("%s in %s is due before its start", cron, zone)
			}
			for f := table.First; f.Time.Year() == 2025; f = table.Following(f) {
				if f.Tick%97 != 0 {
					continue
				}
				due, _ := table.Due(f.Time.Add(time.Minute))
				if after := table.After(f.Time.Add(-time.Second)); due.String() != f.String() || after.String() != f.String() {
					t.Fatalf("%s in %s: around %s, Due gives %s and After %s", cron, zone, f, due, after)
				}
			}
		}
	}
}

func TestTicksOfEverySecondForDecades(t *testing.T) {
	table := timetable(t, Settings{Cron: "* * * * * *", Start: "2000-01-01"})
	moment := time.Date(2040, 5, 6, 7, 8, 9, 0, time.UTC)
	if due, _ := table.Due(moment); due.Tick != uint64(moment.Unix()-table.First.Time.Unix()) {
		t.Errorf("got %s", due)
	}
}

func (c Calendar) matches(m time.Time) bool {
	has := slices.Contains[[]int]
	return has(c.Hour, m.Hour()) && has(c.Minute, m.Minute()) && has(c.Second, m.Second()) && has(c.Day, m.Day()) &&
		has(c.Month, int(m.Month())) && has(c.Weekday, int(m.Weekday())) && (c.Year == nil || has(c.Year, m.Year()))
}

func TestCalendarsMatchTheFiringsAndTheirRepeats(t *testing.T) {
	for _, zone := range zones {
		for _, cron := range assorted {
			table := timetable(t, Settings{Cron: cron, Timezone: zone, Start: "2025-01-01"})
			calendars, f := table.Calendars(), table.First
			calendars = calendars[:min(4, len(calendars))]
			for moment := f.Time; moment.Year() == 2025; moment = moment.Add(15 * time.Minute) {
				fires := slices.ContainsFunc(calendars, func(c Calendar) bool { return c.matches(moment) }) && !table.Repeats(moment)
				if fires != moment.Equal(f.Time) {
					t.Fatalf("%s in %s: at %s the calendars say %t, and the next firing is %s", cron, zone, moment, fires, f)
				}
				if fires {
					f = table.Following(f)
				}
			}
		}
	}
}

func TestBadSettingsAreBlamed(t *testing.T) {
	for blamed, all := range map[string][]Settings{
		"cron":     {{Cron: ""}, {Cron: "* * *"}, {Cron: "61 * * * *"}, {Cron: "@every 1h"}, {Cron: "TZ=UTC"}, {Cron: "*/0 * * * *"}, {Cron: ", * * * *"}, {Cron: "0 0 30 2 *", Start: "2025-01-01"}},
		"timezone": {{Cron: "@daily", Timezone: "Mars/Olympus"}, {Cron: "@daily", Timezone: "Local"}},
		"start":    {{Cron: "@daily", Start: "tomorrow"}, {Cron: "@daily", Start: "0001-01-01"}, {Cron: "@daily", Start: "2025-02-30"}},
	} {
		for _, settings := range all {
			_, err := New(settings)
			if mistake, ok := errors.AsType[*stages.Mistake](err); !ok || mistake.Setting != blamed || mistake.Hint == "" {
				t.Errorf("%+v: got %v, want a mistake in %s", settings, err, blamed)
			}
		}
	}
}
