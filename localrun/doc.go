// Package localrun has no code. Beneath it is all that runs off Lambda: the sluice
// command, the embedded services and the benchmarks. Its own tests hold the project
// as a whole: the layout, the template and the docs.
package localrun
