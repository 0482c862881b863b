"""nb-sandbox beside its peers. docs/benchmarks.md gives the command and the method."""
