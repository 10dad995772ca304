package stages

// kinds is the registry, in the order in which the reference lists it.
var kinds = []Kind{
	sieveKind,
	sampleKind,
	importKind,
	encodeKind,
	trainKind,
	predictKind,
	metricsKind,
	factorizeKind,
	distributionKind,
	agreementKind,
	explainKind,
	commandKind,
}
