package kernels

// Gather makes each row of dst the sum of some rows of table. All the matrices have the given
// number of columns, and ids has an equal run of row numbers for each row of dst.
// An id outside the table, such as -1, stands for a row of zeros.
func (l Level) Gather(dst, table []float32, ids []int32, cols int) {
	rows, bag := bags(dst, ids, cols)
	l.gatherSum(dst, table, ids, rows, cols, bag, len(table)/cols)
}

// Scatter is the adjoint of Gather: it adds each row of src, in order, to the rows of table that its ids name.
func (l Level) Scatter(table, src []float32, ids []int32, cols int) {
	rows, bag := bags(src, ids, cols)
	l.scatterAdd(table, src, ids, rows, cols, bag, len(table)/cols)
}

func bags(matrix []float32, ids []int32, cols int) (rows, bag int) {
	rows = len(matrix) / cols
	bag = len(ids) / rows
	if bag < 1 || rows*cols != len(matrix) || rows*bag != len(ids) {
		panic("kernels: the ids do not divide among the rows")
	}
	return rows, bag
}

func gatherSumPortable(dst, table []float32, ids []int32, rows, cols, bag, tableRows int) {
	clear(dst)
	eachPair(dst, table, ids, rows, cols, bag, tableRows, func(row, entry []float32) { addPortable(row, row, entry) })
}

func scatterAddPortable(table, src []float32, ids []int32, rows, cols, bag, tableRows int) {
	eachPair(src, table, ids, rows, cols, bag, tableRows, func(row, entry []float32) { addPortable(entry, entry, row) })
}

func eachPair(matrix, table []float32, ids []int32, rows, cols, bag, tableRows int, visit func(row, entry []float32)) {
	for i := range rows {
		for _, id := range ids[i*bag:][:bag] {
			if uint(id) < uint(tableRows) {
				visit(matrix[i*cols:][:cols], table[int(id)*cols:][:cols])
			}
		}
	}
}
