package schedule

import (
	"math/bits"
	"time"
)

// A Calendar matches the moments whose every field, in UTC, is among those listed.
type Calendar struct {
	Second, Minute, Hour, Day, Month, Year []int
}

// A block is a set of minutes in each of a set of hours. Sets are bit masks.
type block struct {
	minutes, hours uint64
}

// Calendars spells out the firings until the last year, for a scheduler that is not to be
// trusted with time zones.
func (t *Timetable) Calendars() (calendars []Calendar) {
	type month struct {
		block
		year, month int
	}
	type pattern struct {
		block
		days, months uint64
		years        [lastYear - firstYear]bool
	}
	days, known := map[month]uint64{}, map[dayKind][]block{}
	for day := t.First.Time.UTC().Truncate(24 * time.Hour); day.Year() < lastYear; day = day.AddDate(0, 0, 1) {
		for _, b := range t.blocksOf(day, known) {
			days[month{b, day.Year(), int(day.Month())}] |= 1 << day.Day()
		}
	}
	// Years in which a month has the same days are merged, and then months that have the same years.
	years := map[pattern][lastYear - firstYear]bool{}
	for m, set := range days {
		p := pattern{block: m.block, days: set, months: 1 << m.month}
		list := years[p]
		list[m.year-firstYear] = true
		years[p] = list
	}
	months := map[pattern]uint64{}
	for p, list := range years {
		months[pattern{block: p.block, days: p.days, years: list}] |= p.months
	}
	for p, set := range months {
		c := Calendar{Second: members(t.wall.Second), Minute: members(p.minutes), Hour: members(p.hours), Day: members(p.days), Month: members(set)}
		for i, listed := range p.years {
			if listed {
				c.Year = append(c.Year, firstYear+i)
			}
		}
		calendars = append(calendars, c)
	}
	return calendars
}

// A dayKind decides the firings of a day in UTC, which overlaps two days of the zone.
type dayKind struct {
	offset time.Duration
	fires  [2]bool
	// changing is the day itself if the clocks change in or just before it.
	changing time.Time
}

func (t *Timetable) blocksOf(day time.Time, known map[dayKind][]block) []block {
	kind, end := dayKind{offset: offset(day.In(t.Zone))}, day.AddDate(0, 0, 1)
	if offset(day.AddDate(0, 0, -1).In(t.Zone)) != offset(end.In(t.Zone)) {
		kind.changing = day
	}
	for i := range kind.fires {
		midnight := day.Add(kind.offset).Truncate(24*time.Hour).AddDate(0, 0, i)
		kind.fires[i] = t.wall.Next(midnight.Add(-time.Second)).Truncate(24 * time.Hour).Equal(midnight)
	}
	if blocks, ok := known[kind]; ok {
		return blocks
	}
	byMinute := *t
	byMinute.wall.Second = 1
	var minutes [24]uint64
	for at := byMinute.next(day.Add(-time.Second)); !at.IsZero() && at.Before(end); at = byMinute.next(at) {
		minutes[at.UTC().Hour()] |= 1 << at.UTC().Minute()
	}
	hours := map[uint64]uint64{}
	for hour, set := range minutes {
		hours[set] |= 1 << hour
	}
	delete(hours, 0)
	var blocks []block
	for set, in := range hours {
		blocks = append(blocks, block{set, in})
	}
	known[kind] = blocks
	return blocks
}

func members(set uint64) (values []int) {
	for set &^= star; set != 0; set &= set - 1 {
		values = append(values, bits.TrailingZeros64(set))
	}
	return values
}
