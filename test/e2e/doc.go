// Package e2e tests the built programs from outside, under Salt's names and their own.
//
// testdata/scripts holds testscript files for the commands. testdata/cases holds cases of the
// state language for salt-call: comment lines, then sections that "-- NAME --" opens.
//
//	states/a.sls      A file; likewise under pillar/ and work/. A name that ends in / is a folder.
//	                  Options follow the name: mode=600, escaped (\r, \n, \xNN), -> TARGET.
//	archives          Lines "states/a.tar.gz FOLDER", to pack a folder as tar, tar.gz or zip.
//	minion, grains    More settings and grains.
//	run               The arguments of one salt-call a line. After "! ", any orderly failure will do.
//	must mention      Texts, one a line, that the calls must print.
//	must not mention  Texts that they must never print.
//	expected          For each call: its exit code, its states or value, and what changed in work/.
//	                  <any> matches anything within a line.
//
// @CASE@ stands for the case's folder, and @WORK@ and the grain work for work/ in it.
// Expected results were recorded from Salt, unless a case says that they are model-labelled.
package e2e
