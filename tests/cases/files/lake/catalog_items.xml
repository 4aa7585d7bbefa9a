<?xml version="1.0" encoding="UTF-8"?>
<catalog>
  <item id="1"><name>bolt &amp; nut</name><price>0.25</price><tag>a</tag><tag>b</tag></item>
  <item id="2"><name>hinge</name><price>3.50</price><tag>c</tag><box><w>2</w></box></item>
</catalog>
