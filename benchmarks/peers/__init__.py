"""The product beside sleap-nn and DeepLabCut, on DeepLabCut's open-field example."""
