package stages

// kinds is the registry, in the order in which the reference lists it.
var kinds = []Kind{
	sieveKind,
	encodeKind,
	metricsKind,
	factorizeKind,
	distributionKind,
}
