"""The manual's list of contents, and the section that explains each part of the window."""

CONTENTS = {
    "Start here": ("guide", "first-hour-cows", "first-hour-mice", "keys"),
    "Labelling": ("starter", "several-animals", "formats", "safety"),
    "Models and measures": ("models", "occlusion", "measures", "lameness", "papers", "papers-results"),
    "Reference": ("install", "commands", "python", "scaling", "performance", "performance-app", "limits"),
}
"""Pages by the names of their files. The developers' page is left out."""

FIRST_PAGE = "guide.md"

TOPICS = {
    # Tabs
    "WelcomePage": "guide.md#start-a-project",
    "EmptyProject": "guide.md#import",
    "DemoPage": "guide.md#start-a-project",
    "VideoPage": "guide.md#label",
    "ResultsPage": "guide.md#read-the-score",
    "OcclusionPage": "occlusion.md#scoring-under-bars",
    "AnalysisPage": "measures.md",
    "ProjectPage": "safety.md#videos-tags-and-the-test-set",
    "LamenessPage": "lameness.md#in-the-window",
    # Panels
    "VideoList": "safety.md#videos-tags-and-the-test-set",
    "ReviewPanel": "guide.md#review",
    "JobsPanel": "scaling.md#many-videos",
    "TrainingPanel": "guide.md#train",
    "AnimalPanel": "several-animals.md#proofread-in-the-window",
    "KeypointPanel": "guide.md#label",
    "BarPanel": "occlusion.md#drawing-bars",
    "MetricList": "measures.md#what-is-measured",
    "SettingsForm": "measures.md#cleaning",
    "HerdPage": "measures.md#comparing",
    # Dialogs
    "BackupDialog": "safety.md#backups",
    "CameraDialog": "occlusion.md#drawing-bars",
    "ExperimentDialog": "papers.md#the-experiments",
    "ExportDialog": "guide.md#export",
    "ImportDialog": "guide.md#import",
    "KeysDialog": "keys.md",
    "LearnDialog": "lameness.md#teaching-it-your-scores",
    "LinkDialog": "several-animals.md#linking",
    "MappingDialog": "formats.md#what-every-import-does",
    "NewProjectDialog": "guide.md#start-a-project",
    "PatternDialog": "formats.md#tags",
    "ScoresDialog": "lameness.md#teaching-it-your-scores",
    "SkeletonDialog": "safety.md#change-the-keypoints",
    "TrainDialog": "guide.md#train",
}
"""By the name of the widget's class. A widget that is not listed has the section of the one that holds it."""
