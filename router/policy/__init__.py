"""Work + route + facts -> a decision with its trace. Pure: all I/O and the clock come in through `Facts`."""
