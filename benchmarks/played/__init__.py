"""Measuring replies with a model that plays the provider: python -m benchmarks.played --help"""
