"""Turns a recording into a profile. It reads no file and no clock. `analyse` is the way in.

For each process, `loops` and `stages` find where the start-up ends, `sites` adds up the calls by
line, and `windows` finds when the GPU stood idle. `usage` holds all three. The rules in
`cuda_findings` and `host_findings` give candidates, which `ranking` merges and orders.
"""
