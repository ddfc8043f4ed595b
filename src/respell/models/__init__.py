"""The normalizers, a package for each family. No family imports another.

The modules beside them serve several families, or both the API and the pipeline.
"""
