"""The chaos run: python -m benchmarks.chaos --help"""
