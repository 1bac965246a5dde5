"""Everything that imports torch. Nothing here is loaded until a tensor is seen."""
